"""The default strategy on planted data."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse

from segue.engine import metrics, relinking
from segue.engine.build import build
from segue.engine.inputs import NONE, Catalogue, History, Links, Query, Vectors
from segue.engine.ranking import recommend, similar
from segue.engine.reasons import REASONS
from segue.engine.snapshot import Snapshot
from tests.engine.planted import built, history_of, plant, timed_log

DAY = 86_400
NOBODY = History.of([])


@pytest.fixture(scope="module")
def world():
    return plant()


@pytest.fixture(scope="module")
def learned(world):
    return built(world.catalogue(), world.plays)


def songs_of(world, scene):
    return np.flatnonzero(world.scenes == scene).astype(np.int32)


def listed(snapshot, history, **options):
    return recommend(snapshot, history, Query(**{"max_per_artist": 0} | options)).songs


def ndcg(snapshot, kept, held, **options):
    ranked = np.full((kept.shape[0], 20), NONE)
    for listener, row in enumerate(ranked):
        songs = listed(snapshot, history_of(kept, listener), **options)
        row[: len(songs)] = songs
    return np.nanmean(metrics.ndcg(ranked, held))


def apart(plays, entries):
    held = plays.copy()
    held.data *= entries
    held.eliminate_zeros()
    return plays - held, held


def test_co_listening_alone_finds_the_one_song_each_listener_lacks():
    plays = np.kron(np.eye(2), 1 - np.eye(8))
    snapshot = built(Catalogue(16), sparse.csr_array(plays))
    for listener in range(16):
        ranking = recommend(snapshot, History.of(np.flatnonzero(plays[listener])), Query(n=1))
        assert ranking.songs.tolist() == [listener]
        assert REASONS[ranking.reasons[0]] == "listened_together"


def test_a_rebuild_scores_itself_beside_popular(learned):
    assert learned.quality["ndcg"] > 3 * learned.quality["popular_ndcg"] > 0


def test_artists_lift_both_played_and_new_songs():
    world = plant(artists=30, listeners=160, history=12)
    new = np.arange(len(world.scenes)) % 6 == 0
    drawn = np.random.default_rng(0).random(world.plays.nnz) < 0.2
    kept, held = apart(world.plays, drawn | new[world.plays.indices])
    held_played, held_new = apart(held, new[held.indices])
    scores = []
    for artists in (False, True):
        snapshot = built(world.catalogue(artists=artists), kept)
        pools = snapshot.pool(songs="played"), snapshot.pool(songs="new")
        scores.append(
            [ndcg(snapshot, kept, h, pool=p) for h, p in zip((held_played, held_new), pools, strict=True)]
        )
    assert scores[1][0] > 1.3 * scores[0][0]
    assert scores[1][1] > 1.8 * scores[0][1]


def test_a_first_play_personalises(world, learned):
    for scene in range(4):
        assert (world.scenes[listed(learned, History.of(songs_of(world, scene)[:1]), n=10)] == scene).all()


@pytest.mark.parametrize("minor", [12, 6, 3])
@pytest.mark.parametrize("evidence", ["sound", "listeners", "both"])
def test_two_tastes_both_get_places(world, learned, evidence, minor):
    history = History.of([*songs_of(world, 0)[:12], *songs_of(world, 1)[:minor]])
    if evidence == "sound":
        alone = sparse.csr_array(
            (history.plays, history.songs, [0, len(history.songs)]), (1, len(world.scenes))
        )
        learned = built(world.catalogue(artists=False), alone)
    elif evidence == "listeners":
        learned = built(world.catalogue(artists=False, sound=False), world.plays[:28])
    ranking = recommend(learned, history, Query(max_per_artist=0))
    places = np.bincount(world.scenes[ranking.songs], minlength=4)
    assert places[0] >= 6 and places[1] >= 3 and places[2:].sum() == 0
    assert (np.diff(ranking.scores) <= 0).all()


def test_recent_plays_weigh_more(world, learned):
    songs = [*songs_of(world, 0)[:8], *songs_of(world, 1)[:8]]
    for recent in (0, 1):
        times = np.where(world.scenes[songs] == recent, 1000 * DAY, 300 * DAY)
        is_recent = world.scenes[listed(learned, History.of(songs, played_at=times))] == recent
        assert is_recent[:10].mean() >= 0.8 and is_recent.mean() > 0.6


def test_skips_and_dislikes_are_never_positive(world, learned):
    liked, other = songs_of(world, 0)[:2], songs_of(world, 1)[:20]
    for against in (
        {"skips": [0] * 2 + [5] * 20, "plays": [1] * 2 + [0] * 20},
        {"ratings": [0] * 2 + [2] * 20},
    ):
        assert (world.scenes[listed(learned, History.of([*liked, *other], **against))] == 0).all()


def test_seeds_outweigh_the_history_and_avoid_pushes_away(world, learned):
    history = History.of(songs_of(world, 0)[:20])
    seeded = listed(learned, history, seeds=songs_of(world, 1)[:2])
    assert (world.scenes[seeded] == 1).mean() >= 0.4
    both = History.of([*songs_of(world, 0)[:8], *songs_of(world, 1)[:8]])
    assert (world.scenes[listed(learned, both, avoid=songs_of(world, 0)[10:12])] == 1).all()


def test_target_genres_steer_a_listener_and_nobody(world, learned):
    target = np.eye(10, dtype=np.float32)[2]
    assert (world.scenes[listed(learned, NOBODY, target_genres=target)] == 2).all()
    steered = listed(learned, History.of(songs_of(world, 0)[:10]), target_genres=target)
    assert (world.scenes[steered] == 2).mean() >= 0.5


def test_a_household_learns_from_its_sessions():
    """Both have played a large part of every scene, so only what was played together tells them apart."""
    world, rng = plant(artists=12, listeners=2), np.random.default_rng(0)
    scenes = rng.integers(4, size=600)
    songs = np.concatenate([rng.choice(songs_of(world, scene), 10, replace=False) for scene in scenes])
    listeners = np.repeat(np.arange(600) % 2, 10)
    at = np.repeat(np.arange(600) * DAY, 10) + np.tile(np.arange(10) * 200, 600)
    log = timed_log(listeners, songs, at, len(world.scenes))
    snapshot = build(world.catalogue(artists=False, sound=False), log)
    for scene in range(4):
        near = similar(snapshot, "listeners", NOBODY, Query(seeds=np.int32([songs_of(world, scene)[0]])))
        assert (world.scenes[near.songs] == scene).all()


def test_reasons_are_true(world, learned):
    together = (world.plays.T @ world.plays).toarray()
    kinds = set()
    for listener in range(40):
        history = history_of(world.plays, listener)
        ranking = recommend(learned, history, Query(n=60))
        for song, reason, source in zip(ranking.songs, ranking.reasons, ranking.because, strict=True):
            kinds.add(kind := REASONS[reason])
            assert (source in history.songs) == (kind not in ("popular", "taste_profile"))
            assert kind != "listened_together" or together[song, source] > 0
            assert kind != "same_artist" or world.artists[song] == world.artists[source]
            assert kind != "sounds_like" or learned.sound.vectors[song] @ learned.sound.vectors[source] > 0.2
    assert {"listened_together", "same_artist"} <= kinds


@pytest.mark.parametrize("in_bulk", [False, True])
def test_songs_added_since_the_build_earn_places_and_serve_as_seeds(world, in_bulk, monkeypatch):
    if in_bulk:
        monkeypatch.setattr(relinking, "_COMPARISONS", 0)
    old = len(world.scenes) - 24
    snapshot = built(world.catalogue(songs=old), world.plays[:, :old])
    rows = np.arange(old, len(world.scenes), dtype=np.int32)
    added = Catalogue(
        len(rows),
        Links.of(world.artists[rows]),
        spaces={"planted": Vectors(rows - old, world.embeddings[rows])},
        genres=world.genres[rows],
    )
    snapshot.update(rows, added)
    snapshot.songs.available[rows] = True
    snapshot.everything = snapshot.pool()
    lists = [listed(snapshot, history_of(world.plays[:, :old], listener)) for listener in range(40)]
    new = [(listener, song) for listener, songs in enumerate(lists) for song in songs if song >= old]
    assert len(new) >= 40
    assert all(world.scenes[song] == world.homes[listener] for listener, song in new)
    assert len(snapshot.sound.unlinked) == (20 if in_bulk else 0)
    for strategy in ("hybrid",) if in_bulk else ("hybrid", "content"):
        near = listed(snapshot, NOBODY, seeds=rows[:1], strategy=strategy, n=10)
        assert (world.scenes[near] == world.scenes[rows[0]]).all()


def test_an_update_links_songs_as_a_rebuild_would(world):
    """Genre vectors need no fitted encoder, so their neighbours must come out exactly alike."""
    changed = world.genres.copy()
    changed[:10] = changed[50:60] * np.linspace(0.5, 1.5, 10, dtype=np.float32)
    snapshot = built(Catalogue(100, genres=changed[:100]))
    rows = np.arange(100, len(changed), dtype=np.int32)
    for part in np.array_split(rows, 5):
        snapshot.update(part, Catalogue(len(part), genres=changed[part]))
    rebuilt = built(Catalogue(len(changed), genres=changed))
    np.testing.assert_allclose(
        snapshot.genres.alike_weights[: len(changed)], rebuilt.genres.alike_weights, atol=1e-5
    )

    moved = np.array([0], np.int32)
    snapshot.update(moved, Catalogue(1, genres=np.eye(10, dtype=np.float32)[9:]))
    vectors, _, alike, weights = snapshot.genres
    np.testing.assert_allclose(
        np.einsum("sd,skd->sk", vectors, vectors[alike])[alike != NONE], weights[alike != NONE], atol=1e-5
    )


def test_equal_numbers_in_two_spaces_are_never_compared(world):
    count = len(world.scenes)
    first, second = np.arange(count, dtype=np.int32), np.arange(count, 2 * count, dtype=np.int32)
    spaces = {"old": Vectors(first, world.embeddings), "new": Vectors(second, world.embeddings)}
    snapshot = built(Catalogue(2 * count, spaces=spaces))
    for by in ("sound", "both"):
        ranking = similar(snapshot, by, NOBODY, Query(n=2 * count, seeds=np.int32([0])))
        assert ranking.songs[:20].max() < count
        assert ranking.songs[ranking.reasons == REASONS.index("sounds_like")].max() < count


def test_all_zero_and_wild_embeddings_disturb_no_other_song(world):
    embeddings = world.embeddings.copy()
    embeddings[:30], embeddings[30] = 0, 3e38 * np.sign(embeddings[30])
    spaces = {"planted": Vectors(np.arange(len(embeddings), dtype=np.int32), embeddings)}
    snapshot = built(Catalogue(len(embeddings), spaces=spaces))
    assert similar(snapshot, "sound", NOBODY, Query(seeds=np.int32([0]))).fallback == "popular"
    near = similar(snapshot, "sound", NOBODY, Query(seeds=np.int32([40])))
    assert near.songs.min() >= 30 and (world.scenes[near.songs] == world.scenes[40]).all()
    assert np.isfinite(snapshot.sound.vectors).all() and near.scores[0] < 0.99


def test_a_saved_snapshot_ranks_the_same(world, learned, tmp_path):
    learned.save(tmp_path)
    loaded = Snapshot.load(tmp_path)
    for listener in range(10):
        before, after = (
            recommend(one, history_of(world.plays, listener), Query()) for one in (learned, loaded)
        )
        np.testing.assert_array_equal(before.songs, after.songs)
        np.testing.assert_array_equal(before.scores, after.scores)


def test_a_new_song_that_only_sounds_right_gets_a_place_low_on_the_page():
    """Listeners here keep to their artists, and the new songs have none, so their scores are low."""
    world = plant(artists=10, songs=12, history=16)
    new = np.arange(len(world.scenes)) % 12 == 0
    kept, _ = apart(world.plays, new[world.plays.indices])
    catalogue = replace(world.catalogue(), artists=Links.of(np.where(new, NONE, world.artists)))
    snapshot = built(catalogue, kept)
    lists = np.array([listed(snapshot, history_of(kept, listener)) for listener in range(60)])
    assert new[lists].any(axis=1).mean() > 0.25 and new[lists[:, :10]].mean() < 0.05
    assert (world.scenes[lists] == world.homes[:60, None])[new[lists]].all()
