"""The engine's answers: one page of recommendations, or of similar songs."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Literal, NamedTuple

import numpy as np

from segue.engine import hybrid, orders, study
from segue.engine.blend import PERSONAL, Blend, fixed_blend
from segue.engine.history import weigh
from segue.engine.hybrid import Taste
from segue.engine.inputs import NO_SONGS, NONE, By, Floats, History, Ints, Pool, Query
from segue.engine.orders import Batch
from segue.engine.pages import last_page
from segue.engine.ratings import LIKED, ratings_from_counts
from segue.engine.reasons import POPULAR, SOUNDS_LIKE, TASTE_PROFILE, explain
from segue.engine.snapshot import Snapshot
from segue.engine.sound import pearson_form

# Similarity is about the song, not about what its listeners would play next, so these are not learned.
_SIMILARITY = {
    "both": fixed_blend(regression=1, cosine=4, sound_taste=3, artist_songs=0.5, popularity=0.05),
    "listeners": fixed_blend(
        regression=1,
        cosine=4,
        sound_neighbours=0,
        sound_taste=0,
        artist_songs=0,
        artist_regression=0,
        popularity=0,
        unplayed=-2,
    ),
}
_NOTHING = Batch(NO_SONGS, np.empty(0, np.float32))
_SEEDS_OUTWEIGH = 2.0  # seeds against the whole of a history


class Ranking(NamedTuple):
    songs: Ints
    scores: Floats
    reasons: Ints  # indices in `reasons.REASONS`
    because: Ints  # the song behind each reason, or NONE
    fallback: Literal["popular"] | None
    more: bool  # whether another page follows


class _Order(NamedTuple):
    batches: Iterator[Batch]
    explain: Callable[[Batch], tuple[Ints, Ints]]


def recommend(snapshot: Snapshot, history: History, query: Query) -> Ranking:
    songs, weights, heard, disliked = weigh(history)
    pool, banned = _bounds(snapshot, query, heard, disliked)
    genres = None if query.target_genres is None else pearson_form(query.target_genres)

    order = None
    if query.strategy == "popular":
        order = _popular(snapshot, pool, banned, varied=False)
    elif query.strategy == "content":
        liked = history.songs[ratings_from_counts(history.plays, history.ratings) >= LIKED]
        order = _content(snapshot, np.union1d(liked, query.seeds), pool, banned)
    elif query.strategy != "hybrid":
        order = _by_genres(snapshot, _profile(snapshot, query, genres), pool, banned)
    else:
        if len(query.seeds):
            songs, weights = _with_seeds(songs, weights, query.seeds)
        if len(songs) or (len(query.avoid) and genres is None):
            order = _hybrid(
                snapshot, snapshot.blend, Taste(songs, weights, disliked, query.avoid, genres), pool, banned
            )
        if order is None:
            order = _by_genres(snapshot, genres, pool, banned)
    return _page(snapshot, order, query, pool, banned)


def similar(snapshot: Snapshot, song: int, by: By, history: History, query: Query) -> Ranking:
    """The songs most like one song. The history only says which to leave out."""
    _, _, heard, disliked = weigh(history)
    seed = np.array([song], np.int32)
    pool, banned = _bounds(snapshot, query._replace(seeds=seed), heard, disliked)
    order = None
    if by == "sound":
        order = _by_sound(snapshot, snapshot.model.sound[song], song, pool, banned)
    elif by == "both" or snapshot.model.together[song, 0] != NONE:
        order = _hybrid(
            snapshot, _SIMILARITY[by], Taste(seed, np.ones(1, np.float32), explores=False), pool, banned
        )
    return _page(snapshot, order, query, pool, banned)


def sounding_like(snapshot: Snapshot, sound: Floats, query: Query) -> Ranking:
    """The songs nearest to an encoded vector from outside the catalogue."""
    pool = query.pool or snapshot.everything
    return _page(snapshot, _by_sound(snapshot, sound, NONE, pool, query.exclude), query, pool, query.exclude)


def _bounds(snapshot: Snapshot, query: Query, heard: Ints, disliked: Ints) -> tuple[Pool, Ints]:
    """The pool to draw on, and the songs in it that are out of the question."""
    pool = query.pool or snapshot.everything
    if query.heard == "only":
        pool = snapshot.narrowed(pool, heard)
    known = heard if query.heard == "no" else NO_SONGS
    return pool, np.concatenate((disliked, query.exclude, query.seeds, query.avoid, known))


def _hybrid(snapshot: Snapshot, blend: Blend, taste: Taste, pool: Pool, banned: Ints) -> _Order | None:
    batches = hybrid.batches(snapshot, blend, taste, pool, banned)
    first = next(batches)
    assert first.signals is not None
    # The best song nearly always settles it.
    personal = first.signals[:1, PERSONAL].any() or first.signals[:, PERSONAL].any()
    if len(taste.songs) and len(first.songs) and not personal:
        return None  # nothing is known of these songs: no sound, no artist and no other listener

    def reasons(page: Batch) -> tuple[Ints, Ints]:
        assert page.signals is not None
        return explain(snapshot, blend, page.songs, page.signals, taste.songs, taste.weights)

    return _Order(chain((first,), batches), reasons)


def _popular(snapshot: Snapshot, pool: Pool, banned: Ints, *, varied: bool) -> _Order:
    batches = orders.by_popularity(snapshot, pool, banned, varied=varied)
    return _Order(batches, lambda page: _reasons(np.zeros(len(page.songs), np.bool_), POPULAR, NONE))


def _by_genres(snapshot: Snapshot, genres: Floats | None, pool: Pool, banned: Ints) -> _Order | None:
    if genres is None or not snapshot.genres.known.any():
        return None
    batches = orders.by_score(study.profile_scores(snapshot.genres, genres), pool, banned)
    return _Order(batches, lambda page: _reasons(snapshot.genres.known[page.songs], TASTE_PROFILE, NONE))


def _content(snapshot: Snapshot, liked: Ints, pool: Pool, banned: Ints) -> _Order | None:
    scores, because = study.content_scores(snapshot.genres, liked)
    if not scores.any():
        return None
    batches = orders.by_score(scores, pool, banned)
    return _Order(
        batches, lambda page: _reasons(because[page.songs] != NONE, SOUNDS_LIKE, because[page.songs])
    )


def _by_sound(snapshot: Snapshot, sound: Floats, song: int, pool: Pool, banned: Ints) -> _Order | None:
    if not sound.any():
        return None
    batches = orders.by_sound(snapshot, sound, song, pool, banned)
    return _Order(batches, lambda page: _reasons(page.scores > orders.UNSCORED, SOUNDS_LIKE, song))


def _reasons(holds: np.ndarray, reason: int, because: Ints | int) -> tuple[Ints, Ints]:
    """One reason wherever it holds. The other songs only fill the list."""
    return np.where(holds, reason, POPULAR).astype(np.int32), np.where(holds, because, NONE).astype(np.int32)


def _profile(snapshot: Snapshot, query: Query, genres: Floats | None) -> Floats | None:
    """The listener's profile, the seeds' genres and the target genres, given equal say."""
    parts = [] if genres is None else [genres]
    if query.profile is not None and query.profile.any():
        parts.append(pearson_form(query.profile))
    if snapshot.genres.known[query.seeds].any():
        parts.append(pearson_form(snapshot.genres.vectors[query.seeds].sum(axis=0)))
    return pearson_form(np.sum(parts, axis=0)) if parts else None


def _with_seeds(songs: Ints, weights: Floats, seeds: Ints) -> tuple[Ints, Floats]:
    others = ~np.isin(songs, seeds)
    each = max(_SEEDS_OUTWEIGH * float(weights[others].sum()) / len(seeds), 1)
    weights = np.concatenate((weights[others], np.full(len(seeds), each, np.float32)))
    return np.concatenate((songs[others], seeds)), weights / weights.mean()


def _page(snapshot: Snapshot, order: _Order | None, query: Query, pool: Pool, banned: Ints) -> Ranking:
    """Draw batches until they settle the page. With no order, fall back on popular songs."""
    batches, explain_page = order or _popular(snapshot, pool, banned, varied=True)
    if query.shuffle:
        batches = orders.shuffled(batches, query.shuffle, query.seed)
    sizes = np.array((*query.earlier_pages, query.n), np.int32)
    ranked = next(batches, _NOTHING)
    complete = False
    while True:
        places, more = last_page(
            ranked.songs,
            complete,
            sizes,
            query.max_per_artist,
            banned,
            snapshot.model.artists,
            snapshot.shelf.recordings,
            snapshot.song_marks,
            snapshot.artist_marks,
        )
        if more or complete:
            break
        batch = next(batches, None)
        complete = batch is None
        if batch is not None:
            ranked = ranked.followed_by(batch)
    places.sort()
    page = ranked.at(places)
    return Ranking(page.songs, page.scores, *explain_page(page), None if order else "popular", more)
