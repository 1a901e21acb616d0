"""Spreading a listener's history over the neighbour lists.

The work depends on the length of the history, never on the size of the catalogue: each song or
artist that the history reaches gets a slot in a small table, and `marks` maps rows to slots.
"""

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.engine.kernels import Int, step, strongest
from segue.engine.snapshot import Model

# Columns of the table of songs. The first six are also the first six signals.
REGRESSION, COSINE, COSINE_SQUARED, WALK, VOTES, SOUND, ARTIST, TAKEN = range(8)
# Columns of the table of artists.
ARTIST_REGRESSION, ARTIST_COSINE, OWN_WEIGHT, OWN_SONGS = range(4)

_SONGS_PER_ARTIST = 12
_NEWEST_PER_ARTIST = 2
MOST_PER_ARTIST = _SONGS_PER_ARTIST + _NEWEST_PER_ARTIST
_ARTIST_SCAN = 1000  # how far down an artist's songs to look for allowed ones


@step
def slot_of(row: Int, marks: Ints, rows: Ints, used: Int) -> tuple[Int, Int]:
    """The row's slot, given on first use, and the count of slots in use. Slot 0 stays blank.

    Whether a row is new cannot be predicted, so this does without a branch. Unsigned indices spare
    the check for negative ones.
    """
    slot = marks[np.uint32(row)]
    fresh = slot == 0
    rows[np.uint32(used)] = row
    slot += fresh * used
    marks[np.uint32(row)] = slot
    return np.uint32(slot), used + fresh


@step
def follow_sound(
    alike: Ints,
    cosines: Floats,
    songs: Ints,
    weights: Floats,
    marks: Ints,
    rows: Ints,
    table: Floats,
    used: Int,
) -> Int:
    for place in range(len(songs)):
        song, weight = np.uint32(songs[place]), weights[place]
        for edge in range(alike.shape[1]):
            if alike[song, edge] == NONE:
                break
            slot, used = slot_of(alike[song, edge], marks, rows, used)
            table[slot, SOUND] += weight * cosines[song, edge] * cosines[song, edge]
    return used


@step
def follow_listeners(
    model: Model, songs: Ints, weights: Floats, marks: Ints, rows: Ints, table: Floats, used: Int
) -> Int:
    together, strengths, audience = model.together, model.together_weights, model.audience
    for place in range(len(songs)):
        song, weight = np.uint32(songs[place]), weights[place]
        walk = weight / np.sqrt(audience[song] + np.float32(1))
        for edge in range(together.shape[1]):
            if together[song, edge] == NONE:
                break
            slot, used = slot_of(together[song, edge], marks, rows, used)
            regression, cosine = strengths[song, edge, 0], strengths[song, edge, 1]
            table[slot, REGRESSION] += weight * regression
            table[slot, COSINE] += weight * cosine
            table[slot, COSINE_SQUARED] += weight * cosine * cosine
            table[slot, WALK] += walk * cosine
            table[slot, VOTES] += weight
    return used


@step
def follow_artists(model: Model, songs: Ints, weights: Floats, marks: Ints) -> tuple[Ints, Floats]:
    """The artists in the history and those related to them, by slot, and their table."""
    artists, related, strengths = model.artists, model.related, model.related_weights
    rows = np.zeros(len(songs) * (related.shape[1] + 1) + 2, np.int32)
    table = np.zeros((len(rows), 4), np.float32)
    used = np.int64(1)
    for place in range(len(songs)):
        if artists[songs[place]] != NONE:
            slot, used = slot_of(artists[songs[place]], marks, rows, used)
            table[slot, OWN_WEIGHT] += weights[place]
            table[slot, OWN_SONGS] += 1
    for own in range(1, used):
        artist, weight = np.uint32(rows[own]), np.sqrt(table[own, OWN_WEIGHT])
        for edge in range(related.shape[1]):
            if related[artist, edge] == NONE:
                break
            slot, used = slot_of(related[artist, edge], marks, rows, used)
            table[slot, ARTIST_REGRESSION] += weight * strengths[artist, edge, 0]
            table[slot, ARTIST_COSINE] += weight * strengths[artist, edge, 1]
    return rows[:used], table


@step
def follow_artists_songs(
    model: Model,
    artists: Ints,
    of_artists: Floats,
    followed: Int,
    allowed: Mask,
    marks: Ints,
    rows: Ints,
    table: Floats,
    used: Int,
) -> Int:
    """Reach the best-known and the newest songs of the `followed` artists closest to the listener."""
    starts, songs, audience = model.artist_starts, model.artist_songs, model.audience
    closeness = np.zeros(len(artists), np.float32)
    for slot in range(len(artists)):
        closeness[slot] = of_artists[slot, OWN_WEIGHT] + of_artists[slot, ARTIST_REGRESSION]
    for close in strongest(closeness, followed):
        start, stop = starts[artists[close]], starts[artists[close] + 1]
        found = 0
        for entry in range(start, min(stop, start + _ARTIST_SCAN)):
            if allowed[songs[entry]] and table[marks[songs[entry]], TAKEN] == 0:
                found += 1
                slot, used = slot_of(songs[entry], marks, rows, used)
                table[slot, ARTIST] = closeness[close] / (found + 2)
                if found == _SONGS_PER_ARTIST:
                    break
        for entry in range(max(start, stop - _NEWEST_PER_ARTIST), stop):
            if audience[songs[entry]] == 0:
                slot, used = slot_of(songs[entry], marks, rows, used)
                table[slot, ARTIST] = closeness[close] / 4
    return used
