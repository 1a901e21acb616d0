"""From a listener's history to a shortlist of songs and their signals."""

import numpy as np

from segue.engine import walks
from segue.engine.blend import SIGNALS, TRAITS
from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.engine.kernels import Int, direction, dot, kernel, step, strongest
from segue.engine.snapshot import Model

_SIGNALS, _FIRST_TRAIT = len(SIGNALS), len(SIGNALS) - len(TRAITS)
_SOUND_TASTE = SIGNALS.index("sound_taste")
_ARTIST_SONGS = SIGNALS.index("artist_songs")
_ARTIST_SHARE = SIGNALS.index("artist_share")
_ARTIST_KNOWN = SIGNALS.index("artist_known")
_ARTIST_REGRESSION = SIGNALS.index("artist_regression")
_ARTIST_COSINE = SIGNALS.index("artist_cosine")
_BROAD_TASTE = SIGNALS.index("broad_taste")
_FINE_TASTE = SIGNALS.index("fine_taste")
_HISTORY_LENGTH = SIGNALS.index("history_length")

_BROAD_RANK = 16
_COSINE_BESIDE_REGRESSION = np.float32(0.1)
_SOUND_BESIDE_FACTORS = np.float32(0.3)
_UNPLAYED_FIRST = 9
_PLACES_PER_ARTIST, _MOST_ARTISTS = 5, 2000  # how many artists a shortlist follows
_BY_SOUND, _BY_ARTIST, _BY_FILLERS = 0.08, 0.45, 0.07  # shares of a shortlist


@step
def _take(
    values: Floats, rows: Ints, table: Floats, allowed: Mask, listed: Ints, count: Int, until: Int
) -> Int:
    """Fill `listed` from `count` to `until` with the free songs of the highest `values`, given by slot."""
    for slot in range(len(values)):
        values[slot] *= (table[slot, walks.TAKEN] == 0) & allowed[np.uint32(rows[slot])]
    for slot in strongest(values, until - count):
        table[slot, walks.TAKEN] = 1
        listed[count] = rows[slot]
        count += 1
    return count


@step
def _column(table: Floats, column: Int, used: Int) -> Floats:
    values = np.zeros(used, np.float32)
    for slot in range(used):
        values[slot] = table[slot, column]
    return values


@step
def _signals(
    model: Model,
    songs: Ints,
    weights: Floats,
    listed: Ints,
    table: Floats,
    of_artists: Floats,
    song_marks: Ints,
    artist_marks: Ints,
) -> Floats:
    """A row for each listed song, in the order of `blend.SIGNALS`."""
    sounds, factors, traits = model.sound, model.factors, model.traits
    artists, starts = model.artists, model.artist_starts
    sound, taste = direction(sounds, songs, weights), direction(factors, songs, weights)
    broad_length = np.float32(1e-12)
    for dimension in range(_BROAD_RANK):
        broad_length += taste[dimension] * taste[dimension]
    length = np.float32(max(len(songs), 1))
    damping, log_length = np.float32(1) / np.sqrt(length), np.log(length)
    signals = np.zeros((len(listed), _SIGNALS), np.float32)
    # Each array has a short loop of its own, in which the CPU can wait for many rows at once.
    for place in range(len(listed)):
        signals[place, _SOUND_TASTE] = dot(sounds, listed[place], sound)
    for place in range(len(listed)):
        song, along, own = np.uint32(listed[place]), np.float32(0), np.float32(1e-6)
        for dimension in range(_BROAD_RANK):
            along += factors[song, dimension] * taste[dimension]
            own += factors[song, dimension] * factors[song, dimension]
        signals[place, _BROAD_TASTE] = along / np.sqrt(own * broad_length)
        signals[place, _FINE_TASTE] = dot(factors, listed[place], taste)
    for place in range(len(listed)):
        for trait in range(_SIGNALS - _FIRST_TRAIT):
            signals[place, _FIRST_TRAIT + trait] = traits[np.uint32(listed[place]), trait]
    for place in range(len(listed)):
        song = np.uint32(listed[place])
        slot = np.uint32(song_marks[song])
        for column in range(walks.SOUND + 1):
            signals[place, column] = np.sqrt(table[slot, column] * damping)
        signals[place, _HISTORY_LENGTH] = log_length
        artist = artists[song]
        if artist != NONE:
            slot = np.uint32(artist_marks[artist])
            signals[place, _ARTIST_SONGS] = np.sqrt(np.sqrt(of_artists[slot, walks.OWN_WEIGHT]))
            signals[place, _ARTIST_SHARE] = np.sqrt(of_artists[slot, walks.OWN_WEIGHT] / length)
            artist_size = np.float32(starts[artist + 1] - starts[artist] + 1)
            signals[place, _ARTIST_KNOWN] = of_artists[slot, walks.OWN_SONGS] / artist_size
            signals[place, _ARTIST_REGRESSION] = np.sqrt(of_artists[slot, walks.ARTIST_REGRESSION] * damping)
            signals[place, _ARTIST_COSINE] = np.sqrt(of_artists[slot, walks.ARTIST_COSINE] * damping)
    return signals


@kernel
def gather(
    model: Model,
    songs: Ints,
    weights: Floats,
    allowed: Mask,
    banned: Ints,
    fillers: Ints,
    size: int,
    marks: Ints,
    artist_marks: Ints,
) -> tuple[Ints, Floats]:
    """Shortlist `size` allowed songs, or all there are, and return them with their signals.

    The history is `songs` with their `weights`. Each source has a share of the list, and passes on what
    it cannot fill. The last is `fillers`, which must all be allowed.
    """
    audience = model.audience
    followed = min(size // _PLACES_PER_ARTIST, _MOST_ARTISTS)
    reach = len(songs) * (model.together.shape[1] + model.alike.shape[1]) + len(banned) + size
    rows = np.zeros(reach + followed * walks.MOST_PER_ARTIST + 2, np.int32)
    table = np.zeros((len(rows), 8), np.float32)
    listed = np.zeros(size, np.int32)
    used, count, sourced = np.int64(1), np.int64(0), size - int(size * _BY_FILLERS)
    for song in banned:
        slot, used = walks.slot_of(song, marks, rows, used)
        table[slot, walks.TAKEN] = 1

    artists, of_artists = walks.follow_artists(model, songs, weights, artist_marks)
    if len(songs):
        used = walks.follow_artists_songs(
            model, artists, of_artists, followed, allowed, marks, rows, table, used
        )
        by_artist = _column(table, np.int64(walks.ARTIST), used)
        count = _take(by_artist, rows, table, allowed, listed, count, int(size * _BY_ARTIST))
        used = walks.follow_sound(model.alike, model.alike_weights, songs, weights, marks, rows, table, used)
        by_sound = _column(table, np.int64(walks.SOUND), used)
        for slot in range(used):
            # Co-listening, which comes next, can bring in only played songs.
            by_sound[slot] *= 1 + _UNPLAYED_FIRST * (audience[np.uint32(rows[slot])] == 0)
        count = _take(by_sound, rows, table, allowed, listed, count, count + int(size * _BY_SOUND))
        used = walks.follow_listeners(model, songs, weights, marks, rows, table, used)
        together = np.zeros(used, np.float32)
        for slot in range(used):
            together[slot] = (
                table[slot, walks.REGRESSION] + _COSINE_BESIDE_REGRESSION * table[slot, walks.COSINE]
            )
        count = _take(together, rows, table, allowed, listed, count, sourced)
        if count < sourced:
            count = _take(by_sound, rows, table, allowed, listed, count, sourced)
    for song in fillers:
        if count == size:
            break
        slot, used = walks.slot_of(song, marks, rows, used)
        if table[slot, walks.TAKEN] == 0:
            table[slot, walks.TAKEN] = 1
            listed[count] = song
            count += 1

    signals = _signals(model, songs, weights, listed[:count], table, of_artists, marks, artist_marks)
    for slot in range(1, used):
        marks[np.uint32(rows[slot])] = 0
    for slot in range(1, len(artists)):
        artist_marks[np.uint32(artists[slot])] = 0
    return listed[:count], signals


@kernel
def fit_to_taste(sounds: Floats, factors: Floats, songs: Ints, weights: Floats, among: Ints) -> Floats:
    """How well each of `among` fits the history as a whole."""
    sound, taste = direction(sounds, songs, weights), direction(factors, songs, weights)
    fit = np.zeros(len(among), np.float32)
    for place in range(len(among)):
        song = among[place]
        fit[place] = _SOUND_BESIDE_FACTORS * dot(sounds, song, sound) + dot(factors, song, taste)
    return fit
