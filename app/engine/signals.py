"""From a listener's history to a shortlist of songs and their signals.

The work depends on the length of the history, never on the size of the catalogue: each song or
artist that the history reaches gets a slot in a small table, and `marks` maps rows to slots.
"""

import numpy as np

from app.engine.blend import SIGNALS, TRAITS
from app.engine.inputs import NONE, Floats, Ints, Mask
from app.engine.kernels import dot, kernel, strongest
from app.engine.snapshot import Model

# Columns of the table of songs. The first six are also the first six signals.
_REGRESSION, _COSINE, _COSINE_SQUARED, _WALK, _VOTES, _SOUND, _ARTIST, _TAKEN = range(8)
# Columns of the table of artists.
_ARTIST_REGRESSION, _ARTIST_COSINE, _OWN_WEIGHT, _OWN_SONGS = range(4)

_SIGNALS, _FIRST_TRAIT = len(SIGNALS), len(SIGNALS) - len(TRAITS)
_BROAD_RANK = 16
_ARTISTS_FOLLOWED = 32
_SONGS_PER_ARTIST = 12
_NEWEST_PER_ARTIST = 2
_ARTIST_SCAN = 1000  # how far down an artist's songs to look for allowed ones


@kernel
def _slot(row: int, marks: Ints, rows: Ints) -> np.uint32:
    """The row's slot, given on first use. Slot 0 is never used, so `rows[0]` counts the others."""
    slot = marks[np.uint32(row)]
    fresh = slot == 0
    rows[rows[0] + 1] = row
    rows[0] += fresh
    slot = rows[0] if fresh else slot
    marks[np.uint32(row)] = slot
    return np.uint32(slot)


@kernel
def _follow_songs(model: Model, songs: Ints, weights: Floats, marks: Ints, rows: Ints, table: Floats) -> None:
    together, strengths = model.together, model.together_weights
    alike, cosines = model.alike, model.alike_weights
    for song, weight in zip(songs, weights):  # noqa: B905 (numba's zip has no `strict`)
        walk = weight / np.sqrt(model.audience[song] + np.float32(1))
        for edge in range(together.shape[1]):
            if together[song, edge] == NONE:
                break
            slot, cosine = _slot(together[song, edge], marks, rows), strengths[song, edge, 1]
            table[slot, _REGRESSION] += weight * strengths[song, edge, 0]
            table[slot, _COSINE] += weight * cosine
            table[slot, _COSINE_SQUARED] += weight * cosine * cosine
            table[slot, _WALK] += walk * cosine
            table[slot, _VOTES] += weight
        for edge in range(alike.shape[1]):
            if alike[song, edge] == NONE:
                break
            table[_slot(alike[song, edge], marks, rows), _SOUND] += weight * cosines[song, edge] ** 2


@kernel
def _follow_artists(model: Model, songs: Ints, weights: Floats, marks: Ints) -> tuple[Ints, Floats]:
    related, strengths = model.related, model.related_weights
    rows = np.zeros(len(songs) * (related.shape[1] + 1) + 2, np.int32)
    table = np.zeros((len(rows), 4), np.float32)
    for place, song in enumerate(songs):
        if model.artists[song] != NONE:
            slot = _slot(model.artists[song], marks, rows)
            table[slot, _OWN_WEIGHT] += weights[place]
            table[slot, _OWN_SONGS] += 1
    for own in range(1, rows[0] + 1):
        artist, weight = rows[own], np.sqrt(table[own, _OWN_WEIGHT])
        for edge in range(related.shape[1]):
            if related[artist, edge] == NONE:
                break
            slot = _slot(related[artist, edge], marks, rows)
            table[slot, _ARTIST_REGRESSION] += weight * strengths[artist, edge, 0]
            table[slot, _ARTIST_COSINE] += weight * strengths[artist, edge, 1]
    return rows, table


@kernel
def _reach_artists_songs(
    model: Model, artists: Ints, of_artists: Floats, allowed: Mask, marks: Ints, rows: Ints, table: Floats
) -> None:
    """Reach the best-known and the newest songs of the artists closest to the listener."""
    closeness = np.zeros(artists[0] + 1, np.float32)
    for slot in range(1, len(closeness)):
        closeness[slot] = of_artists[slot, _OWN_WEIGHT] + of_artists[slot, _ARTIST_REGRESSION]
    for slot in strongest(closeness, _ARTISTS_FOLLOWED):
        start, stop = model.artist_starts[artists[slot]], model.artist_starts[artists[slot] + 1]
        found = 0
        for song in model.artist_songs[start : min(stop, start + _ARTIST_SCAN)]:
            if allowed[song] and table[marks[song], _TAKEN] == 0:
                found += 1
                table[_slot(song, marks, rows), _ARTIST] = closeness[slot] / (found + 2)
                if found == _SONGS_PER_ARTIST:
                    break
        for song in model.artist_songs[max(start, stop - _NEWEST_PER_ARTIST) : stop]:
            if model.audience[song] == 0:
                table[_slot(song, marks, rows), _ARTIST] = closeness[slot] / 4


@kernel
def _shortlist(rows: Ints, table: Floats, allowed: Mask, size: int) -> Ints:
    """The slots of the strongest songs by each source. What one source leaves unused goes to the next."""
    chosen = np.empty(size, np.int32)
    values = np.zeros(rows[0] + 1, np.float32)
    for slot in range(1, len(values)):
        table[slot, _TAKEN] += not allowed[rows[slot]]
    count = 0
    for column, filled in (
        (_SOUND, 0.12),
        (_ARTIST, 0.45),
        (_REGRESSION, 0.75),
        (_COSINE, 1.0),
        (_SOUND, 1.0),
    ):
        if count == size:
            break
        for slot in range(len(values)):
            values[slot] = table[slot, column] * (table[slot, _TAKEN] == 0)
        for slot in strongest(values, int(size * filled) - count):
            table[slot, _TAKEN] = 1
            chosen[count] = slot
            count += 1
    return chosen[:count]


@kernel
def _taste(vectors: Floats, songs: Ints, weights: Floats, width: int) -> Floats:
    """The direction of the weighted sum of some songs' vectors, over their first `width` dimensions."""
    taste = np.zeros(width, np.float32)
    for place, song in enumerate(songs):
        for dimension in range(width):
            taste[dimension] += weights[place] * vectors[song, dimension]
    length = np.float32(1e-12)
    for dimension in range(width):
        length += taste[dimension] ** 2
    for dimension in range(width):
        taste[dimension] /= np.sqrt(length)
    return taste


@kernel
def gather(
    model: Model,
    songs: Ints,
    weights: Floats,
    allowed: Mask,
    banned: Ints,
    fillers: Ints,
    size: int,
    song_marks: Ints,
    artist_marks: Ints,
) -> tuple[Ints, Floats]:
    """Shortlist `size` allowed songs, or all there are, and return them with their signals.

    The history is `songs` with their `weights`. At least a tenth of the list comes from the head of
    `fillers`, which must all be allowed.
    """
    reach = len(songs) * (model.together.shape[1] + model.alike.shape[1]) + len(banned) + size
    rows = np.zeros(reach + _ARTISTS_FOLLOWED * (_SONGS_PER_ARTIST + _NEWEST_PER_ARTIST) + 2, np.int32)
    table = np.zeros((len(rows), 8), np.float32)
    for song in banned:
        table[_slot(song, song_marks, rows), _TAKEN] = 1
    _follow_songs(model, songs, weights, song_marks, rows, table)
    artists, of_artists = _follow_artists(model, songs, weights, artist_marks)
    _reach_artists_songs(model, artists, of_artists, allowed, song_marks, rows, table)

    listed = np.empty(size, np.int32)
    count = 0
    for slot in _shortlist(rows, table, allowed, size - size // 10):
        listed[count] = rows[slot]
        count += 1
    for song in fillers:
        if count == size:
            break
        if table[song_marks[song], _TAKEN] == 0:
            table[_slot(song, song_marks, rows), _TAKEN] = 1
            listed[count] = song
            count += 1

    sound = _taste(model.sound, songs, weights, model.sound.shape[1])
    broad = _taste(model.factors, songs, weights, _BROAD_RANK)
    fine = _taste(model.factors, songs, weights, model.factors.shape[1])
    length = np.float32(max(len(songs), 1))
    damping, log_length = 1 / np.sqrt(length), np.log(length)
    signals = np.zeros((count, _SIGNALS), np.float32)
    for place in range(count):
        song = listed[place]
        for column in range(_SOUND + 1):
            signals[place, column] = np.sqrt(table[song_marks[song], column] * damping)
        signals[place, 6] = dot(model.sound, song, sound)
        artist = model.artists[song]
        if artist != NONE and artist_marks[artist] != 0:
            slot = artist_marks[artist]
            artist_size = model.artist_starts[artist + 1] - model.artist_starts[artist]
            signals[place, 7] = np.sqrt(np.sqrt(of_artists[slot, _OWN_WEIGHT]))
            signals[place, 8] = np.sqrt(of_artists[slot, _OWN_WEIGHT] / length)
            signals[place, 9] = of_artists[slot, _OWN_SONGS] / (artist_size + 1)
            signals[place, 10] = np.sqrt(of_artists[slot, _ARTIST_REGRESSION] * damping)
            signals[place, 11] = np.sqrt(of_artists[slot, _ARTIST_COSINE] * damping)
        signals[place, 12] = dot(model.factors, song, broad)
        signals[place, 13] = dot(model.factors, song, fine)
        signals[place, 14] = log_length
        for trait in range(_SIGNALS - _FIRST_TRAIT):
            signals[place, _FIRST_TRAIT + trait] = model.traits[song, trait]

    for slot in range(1, rows[0] + 1):
        song_marks[rows[slot]] = 0
    for slot in range(1, artists[0] + 1):
        artist_marks[artists[slot]] = 0
    return listed[:count], signals


@kernel
def closest_to_taste(model: Model, songs: Ints, weights: Floats, among: Ints, count: int) -> Ints:
    """About the `count` songs of `among` that best fit the history as a whole, in their given order."""
    sound = _taste(model.sound, songs, weights, model.sound.shape[1])
    fine = _taste(model.factors, songs, weights, model.factors.shape[1])
    fit = np.empty(len(among), np.float32)
    for place, song in enumerate(among):
        fit[place] = np.exp(4 * (dot(model.sound, song, sound) + dot(model.factors, song, fine)))
    places = strongest(fit, count)
    for index, place in enumerate(places):
        places[index] = among[place]
    return places


@kernel
def resemblance(model: Model, listed: Ints, others: Ints) -> Floats:
    """From 0 to 1, how much each listed song is like the nearest of `others`, by sound or by audience."""
    result = np.zeros(len(listed), np.float32)
    for other in others:
        sound, factors = model.sound[other], model.factors[other]
        for place, song in enumerate(listed):
            nearness = max(dot(model.sound, song, sound), dot(model.factors, song, factors), np.float32(0))
            result[place] = max(result[place], nearness**2)
    return result
