"""Credits, albums, tags and years as signals, and songs with few plays."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from segue.engine.inputs import NO_HISTORY, NONE, Catalogue, History, Links, Query, Vectors
from segue.engine.log import only
from segue.engine.ranking import recommend, similar
from segue.engine.reasons import REASONS
from segue.engine.signals.recipes import SIGNALS
from segue.engine.vectors import COARSE_ONE
from tests.engine.planted import built, history_of, plant

KINDS = np.arange(60) % 6
DESCRIPTIONS = {
    "same_artist": {"artists": Links.of(KINDS)},
    "same_album": {"albums": Links.of(KINDS)},
    "same_tag": {"tags": Links.of(KINDS)},
    "same_era": {"years": (1920 + 15 * KINDS).astype(np.int32)},
}


def test_no_two_columns_share_a_name():
    names = Counter(column for signal in SIGNALS for column in signal.columns)
    assert max(names.values()) == 1


@pytest.mark.parametrize("reason", DESCRIPTIONS)
def test_each_description_alone_finds_songs_and_is_named(reason):
    snapshot = built(Catalogue(60, **DESCRIPTIONS[reason]))
    page = recommend(snapshot, History.of([4, 10]), Query(n=8, max_per_artist=0))
    assert (KINDS[page.songs] == 4).all()
    assert {REASONS[code] for code in page.reasons} == {reason} and set(page.because) <= {4, 10}


def test_a_duet_reaches_both_artists_fans_and_counts_against_both_caps():
    """Songs 0 to 5 are duets of artists 0 and 1, with either as the main one."""
    solos = np.arange(6, 60)
    songs = np.int32([*np.repeat(np.arange(6), 2), *solos])
    snapshot = built(Catalogue(60, Links(songs, np.array([*[0, 1, 1, 0] * 3, *solos % 6]))))
    for artist in (0, 1):
        fan = History.of([6 + artist])
        assert set(range(6)) <= set(recommend(snapshot, fan, Query(n=14, max_per_artist=0)).songs)
    page = recommend(snapshot, History.of([0]), Query(n=10, max_per_artist=2)).songs
    for artist in (0, 1):
        assert np.count_nonzero((page < 6) | (page % 6 == artist)) == 2


@settings(max_examples=40, deadline=None)
@given(
    st.lists(
        st.dictionaries(st.integers(0, 14), st.lists(st.integers(0, 7), max_size=3, unique=True), min_size=1),
        max_size=4,
    )
)
def test_songs_are_filed_under_exactly_their_latest_artists(changes):
    credits = {song: [song % 3] for song in range(6)}
    snapshot = built(Catalogue(6, Links.of(np.arange(6) % 3)))
    for changed in changes:
        pairs = np.array(
            [(place, id_) for place, ids in enumerate(changed.values()) for id_ in ids], int
        ).reshape(-1, 2)
        links = Links(pairs[:, 0].astype(np.int32), pairs[:, 1])
        snapshot.update(np.int32(list(changed)), Catalogue(len(changed), links))
        credits |= changed
    artists = snapshot.artists
    for song, ids in credits.items():
        assert [artists.ids[code] for code in artists.of_song[song] if code != NONE] == ids
    for code, id_ in enumerate(artists.ids):
        members = artists.members[artists.starts[code] : artists.starts[code + 1]]
        assert sorted(members) == sorted(song for song, ids in credits.items() if id_ in ids)


@pytest.fixture(scope="module")
def world():
    return plant(artists=20, listeners=300, history=20)


def test_the_coarse_vectors_follow_songs_that_change_or_arrive(world):
    snapshot, rng = built(world.catalogue(), world.plays), np.random.default_rng(0)
    rows = np.int32([5, len(world.scenes)])
    for space in (*snapshot.sound.spaces, "another"):
        width = snapshot.sound.spaces.get(space, [3])[0]
        given = Vectors(np.int32([0, 1]), rng.standard_normal((2, width), np.float32))
        snapshot.update(rows, Catalogue(2, spaces={space: given}))
        for signal in (snapshot.sound, snapshot.factors):
            assert np.allclose(signal.coarse / COARSE_ONE, signal.vectors, atol=0.51 / COARSE_ONE)
    assert snapshot.sound.coarse[rows].any(axis=1).all()


def test_tags_help_to_place_new_songs(world):
    """Each artist has a tag, and nothing else says whose a song is."""
    new = np.arange(len(world.scenes)) % 6 == 0
    kept, held = (only(world.plays, new[world.plays.indices] == is_new) for is_new in (False, True))

    def found(catalogue):
        snapshot = built(catalogue, kept)
        query = Query(n=5, pool=snapshot.pool(only=new))
        return sum(
            held[[user]][:, recommend(snapshot, history_of(kept, user), query).songs].nnz
            for user in range(100)
        )

    bare = world.catalogue(artists=False)
    assert found(replace(bare, tags=Links.of(world.artists))) > 1.8 * found(bare)


def test_a_first_play_does_not_bury_a_song_and_new_ones_do_not_crowd_similar_songs(world):
    new = np.arange(len(world.scenes)) % 8 == 0
    plays = world.plays.tocsc()
    turn = np.arange(plays.nnz) - np.repeat(plays.indptr[:-1], np.diff(plays.indptr))
    is_new = np.repeat(new, np.diff(plays.indptr))
    remaining, found = sparse.csr_array(only(plays, is_new & (turn >= 2))), []
    for count in (2, 1, 0):
        kept = sparse.csr_array(only(plays, ~is_new | (turn < count)))
        snapshot = built(world.catalogue(artists=False), kept)
        lists = (recommend(snapshot, history_of(kept, user), Query(n=90)).songs for user in range(300))
        found.append(sum(remaining[[user]][:, songs].nnz for user, songs in enumerate(lists)))
    assert min(found[:2]) >= 0.9 * found[2] > 0.2 * remaining.nnz

    def share_new(seeds):
        near = [
            similar(snapshot, "both", NO_HISTORY, Query(n=5, seeds=np.int32([seed]))).songs for seed in seeds
        ]
        return new[np.array(near)].mean()

    assert share_new(snapshot.songs.by_popularity[:40]) < 0.05 < share_new(np.flatnonzero(new))
