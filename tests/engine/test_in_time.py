"""Order, time and skips, on planted listening."""

from dataclasses import replace

import numpy as np
import pytest

from segue.engine.build import build
from segue.engine.history import with_listens
from segue.engine.inputs import NO_HISTORY, Catalogue, History, Listens, Query
from segue.engine.ranking import recommend, similar
from segue.engine.reasons import REASONS
from tests.engine.planted import built, plant, timed_log

DAY, NOW = 86_400, 1_700_000_000
WORLD = plant(listeners=24)
SONGS = len(WORLD.scenes)


def listed(snapshot, history=NO_HISTORY, **options):
    rows = {name: np.int32(options[name]) for name in ("session", "skipped", "seeds") if name in options}
    return recommend(snapshot, history, Query(**{"max_per_artist": 0} | options | rows)).songs.tolist()


def listened(*listens):
    """From (song, seconds before now, skipped)."""
    songs, ages, skipped = np.array(sorted(listens, key=lambda listen: -listen[1])).T
    return with_listens(NO_HISTORY, Listens(songs.astype(np.int32), NOW - ages, skipped > 0), counted=False)


def sittings_log(sittings, size, listeners=None):
    numbers = np.repeat(np.arange(len(sittings)), [len(songs) for songs in sittings])
    at = DAY * (1 + numbers) + 200 * (np.arange(len(numbers)) - np.searchsorted(numbers, numbers))
    owners = numbers if listeners is None else np.asarray(listeners)[numbers]
    return timed_log(owners, np.concatenate(sittings), at, size)


@pytest.fixture(scope="module")
def snapshot():
    return built(WORLD.catalogue(), WORLD.plays)


@pytest.mark.parametrize(("count", "listeners"), [(40, None), (600, None), (200, [0] * 200)])
def test_a_session_goes_on_in_the_order_of_play_from_its_last_songs(count, listeners):
    """Two rings of ten songs, each always played one way round. With 40 sittings nothing is learned."""
    starts = np.random.default_rng(0).integers(20, size=count)
    sittings = [start // 10 * 10 + (start + np.arange(6)) % 10 for start in starts]
    rings = build(Catalogue(20), sittings_log(sittings, 20, listeners))
    assert [listed(rings, session=[song])[0] for song in range(10)] == [*range(1, 10), 0]
    assert listed(rings, session=[2, 3, 14, 15])[0] == 16 and listed(rings, session=[14, 15, 2, 3])[0] == 4
    assert (
        4 not in listed(rings, session=[4, 2, 3]) and listed(rings, session=[4, 2, 3], repeats=True)[0] == 4
    )
    page = recommend(rings, NO_HISTORY, Query(session=np.int32([2, 3])))
    assert (REASONS[page.reasons[0]], page.because[0]) == ("follows", 3)


def test_with_no_sittings_a_session_follows_the_sound_of_its_last_songs(snapshot):
    first, second = (np.flatnonzero(WORLD.scenes == scene)[:3] for scene in (0, 1))
    assert (WORLD.scenes[listed(snapshot, session=[*first, *second], n=5)] == 1).all()
    assert (WORLD.scenes[listed(snapshot, session=[*second, *first], n=5)] == 0).all()


@pytest.mark.parametrize("returns_to", ["recent songs", "old favourites"])
def test_each_installation_learns_what_its_listener_plays_again(returns_to):
    """Both play passing songs and lasting ones. One keeps a passing song for weeks, the other for a day."""
    rng, days = np.random.default_rng(0), 200
    sittings = []
    for day in range(days):
        if returns_to == "recent songs":
            sittings.append(30 + day + rng.integers(30, size=20))
        else:
            sittings.append(np.append(rng.integers(20, size=2), np.repeat([60 + day], 8)))
    log = sittings_log(sittings, 300, [0] * days)
    learned = build(Catalogue(300), log)
    again = np.array(listed(learned, log.history(0), heard="only", n=10))
    assert (again >= 30 + days if returns_to == "recent songs" else again < 20).mean() >= 0.9
    assert learned.quality["split"] == "time"
    # Playing the most played is all but right for the one, and wrong for the other.
    margin = 1.5 if returns_to == "recent songs" else 0.9
    assert learned.quality["again_ndcg"] > margin * learned.quality["most_played_ndcg"]


def test_a_crowd_with_timed_plays_learns_from_later_ones():
    world = plant(listeners=80, history=24)
    plays = world.plays.tocoo()
    at = DAY * np.random.default_rng(0).integers(1, 1000, plays.nnz)
    quality = build(world.catalogue(), timed_log(plays.row, plays.col, at, SONGS)).quality
    assert quality["split"] == "time" and quality["ndcg"] > 2 * quality["popular_ndcg"]


def test_a_skipped_favourite_goes_last_and_then_recovers(snapshot):
    plays = [(song, day * DAY, False) for song in range(30) for day in range(1, 20 if song == 7 else 4)]

    def place_of_favourite(*listens):
        return listed(snapshot, listened(*plays, *listens), heard="only", now=NOW, n=30).index(7)

    assert place_of_favourite() == 0
    assert place_of_favourite((7, 60, True)) == 29
    assert place_of_favourite((7, 600, True), (7, 60, False)) == 0
    assert place_of_favourite((7, DAY // 2, True)) == 0
    assert place_of_favourite(*((7, DAY // 2 + turn, True) for turn in range(25))) == 29


@pytest.mark.parametrize("by", ["sound", "artist"])
def test_several_skips_steer_away_and_one_does_not(by):
    catalogue = WORLD.catalogue(artists=by == "artist", sound=by == "sound")
    snapshot, kinds = built(catalogue), WORLD.scenes if by == "sound" else WORLD.artists
    first, second = (np.flatnonzero(kinds == kind) for kind in (0, 1))
    plays = [(first[0], DAY, False), (first[0], 2 * DAY, False), (second[0], DAY, False)]

    def best_kind(skipped):
        history = listened(*plays, *((song, 60, True) for song in skipped))
        return kinds[listed(snapshot, history, now=NOW)[0]]

    assert [best_kind(first[1:count]) for count in (1, 2, 5)] == [0, 0, 1]
    session = [second[0], first[0]]
    assert kinds[listed(snapshot, session=session)[0]] == 0
    assert kinds[listed(snapshot, session=session, skipped=first[1:5])[0]] == 1


def test_a_housemates_habits_do_not_make_songs_similar():
    """Listener 0 always plays song 0 with song 1. Listener 1 plays it with song 2, less often."""
    sittings, listeners = [[0, 1]] * 30 + [[0, 2]] * 3 + [[1, 3]] * 3, [0] * 30 + [1] * 6
    household = build(Catalogue(10), sittings_log(sittings, 10, listeners))

    def nearest(listener, by):
        page = similar(household, by, NO_HISTORY, Query(seeds=np.int32([0]), listener=listener))
        return [song for song, because in zip(page.songs, page.because, strict=True) if because == 0]

    for by in ("both", "listeners"):
        assert nearest(0, by) == [1] and nearest(1, by) == [2]


def test_a_dislike_of_one_copy_stands_for_all(snapshot):
    copies = built(replace(WORLD.catalogue(), recordings=np.arange(SONGS) // 2 + 1), WORLD.plays)
    history = History.of([10, 11, 20], ratings=[5, 1, 0])
    assert not {10, 11} & set(listed(copies, history, heard="any", n=500))
