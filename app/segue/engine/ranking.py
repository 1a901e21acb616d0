"""The engine's answers: one page of recommendations, or of similar songs."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from segue.engine import orders, study
from segue.engine.blend import Blend
from segue.engine.history import pooled, weigh
from segue.engine.hybrid import Hybrid, Steering, session_taste
from segue.engine.inputs import NO_HISTORY, NO_SONGS, NONE, By, Floats, History, Ints, Pool, Query, Reason
from segue.engine.orders import Batch
from segue.engine.pages import last_page
from segue.engine.ratings import LIKED, ratings_from_counts
from segue.engine.reasons import CODES
from segue.engine.settings import SETTINGS
from segue.engine.signals.base import Taste
from segue.engine.signals.colistening import CoListening
from segue.engine.signals.recipes import AGAIN, DISCOVER, NEXT, Recipe
from segue.engine.signals.sequence import Sequence
from segue.engine.similarity import similarity
from segue.engine.skips import skips_of
from segue.engine.snapshot import STARTING_BLENDS, Snapshot
from segue.engine.vectors import UNSCORED, pearson_form, unit

_NOTHING = Batch.of(NO_SONGS, np.empty(0, np.float32))


class Ranking(NamedTuple):
    songs: Ints  # the copies to list
    scores: NDArray[np.floating]
    reasons: Ints  # indices in `reasons.REASONS`
    because: Ints  # the song behind each reason, or NONE
    fallback: Literal["popular"] | None
    more: bool  # whether another page follows


class _Order(NamedTuple):
    batches: Iterator[Batch]
    explain: Callable[[Batch], tuple[Ints, Ints]]


def recommend(snapshot: Snapshot, history: History, query: Query) -> Ranking:
    request = Request(snapshot, history, query)
    query = request.query
    genres = None if query.target_genres is None else pearson_form(query.target_genres)
    match query.strategy:
        case "hybrid":
            order = request.next_song(genres) or request.personal(genres) or request.by_genres(genres)
        case "popular":
            order = request.popular(varied=False)
        case "content":
            order = request.content()
        case "trending" | "newest":
            order = request.by_scores(query.strategy)
        case _:
            order = request.by_genres(request.profile(genres))
    return request.page(order)


def similar(snapshot: Snapshot, song: int, by: By, history: History, query: Query) -> Ranking:
    """The songs most like one song, and like a `session` that has followed it.

    The history says only which songs to leave out, and which were skipped.
    """
    request = Request(snapshot, history, query._replace(seeds=np.array([song], np.int32)))
    return request.page(request.similar(by))


def sounding_like(snapshot: Snapshot, sound: Floats, query: Query) -> Ranking:
    """The songs nearest to an encoded vector from outside the catalogue."""
    request = Request(snapshot, NO_HISTORY, query)
    return request.page(request.by_sound(sound, NONE, NONE))


class Request:
    """A history and a query in terms of recordings, and the orders that can be made of them.

    An order is None where its strategy has nothing to go on.
    """

    def __init__(self, snapshot: Snapshot, history: History, query: Query) -> None:
        recordings = snapshot.songs.recordings
        if len(snapshot.songs.copies):
            named = ("exclude", "seeds", "avoid", "session", "skipped")
            query = query._replace(**{name: recordings[getattr(query, name)] for name in named})
        self.snapshot, self.query = snapshot, query
        self.history = pooled(history, recordings)
        self.songs, self.weights, heard, self.disliked = weigh(self.history)
        self.skips = skips_of(self.history, query.now, query.skipped, query.session)
        self.pool: Pool = query.pool or snapshot.everything
        if query.heard == "only":
            self.pool = snapshot.songs.among(self.pool, heard)
        known = heard if query.heard == "no" else NO_SONGS
        played = NO_SONGS if query.repeats else query.session
        self.banned = np.concatenate(
            (self.disliked, query.exclude, query.seeds, query.avoid, query.skipped, played, known)
        )

    def personal(self, genres: Floats | None) -> _Order | None:
        snapshot, query = self.snapshot, self.query
        steering = Steering(self.disliked, query.avoid, genres, self.skips, widens=True)
        taste, blend = Taste(self.songs, self.weights, self.history), snapshot.blends[DISCOVER.name]
        if len(query.seeds):
            seeds = np.unique(query.seeds)
            taste = Taste(*_with_seeds(self.songs, self.weights, seeds), History.of(seeds))
            if snapshot.few_listeners:  # their habits over weeks say little of what goes with a seed
                blend = STARTING_BLENDS[DISCOVER.name]
        elif query.heard == "only" and len(self.songs):
            return self._hybrid(AGAIN, snapshot.blends[AGAIN.name], taste, steering._replace(widens=False))
        if len(taste.songs) or (len(query.avoid) and genres is None):
            return self._hybrid(DISCOVER, blend, taste, steering)
        return None

    def next_song(self, genres: Floats | None) -> _Order | None:
        snapshot, query = self.snapshot, self.query
        if not len(query.session):
            return None
        taste = session_taste(snapshot, query.session, self.history, query.listener)
        if len(query.seeds):
            taste = Taste(*_with_seeds(taste.songs, taste.weights, np.unique(query.seeds)), *taste[2:])
        steering = Steering(self.disliked, query.avoid, genres, self.skips)
        return self._hybrid(NEXT, snapshot.blends[NEXT.name], taste, steering)

    def similar(self, by: By) -> _Order | None:
        snapshot, query = self.snapshot, self.query
        [song] = songs = query.seeds
        weights = np.ones(1, np.float32)
        if len(session := query.session[query.session != song]):
            # The seed keeps half of the say, so that a radio moves without drifting away.
            since = session_taste(snapshot, session, NO_HISTORY, NONE)
            songs, weights = np.append(song, since.songs), np.append(since.weights.sum(), since.weights)
            weights /= weights.mean()
        if by == "sound":
            vector = weights @ snapshot.sound.vectors[songs] / weights.sum()
            if self.skips and len(self.skips.skipped) > 1:
                vector -= snapshot.sound.vectors[self.skips.skipped].mean(axis=0) / 2 * vector.any()
            elif len(songs) == 1:
                return self.by_sound(vector, song, song)
            return self.by_sound(unit(vector), NONE, song)
        apart = snapshot.signals.of(Sequence).has_housemates(query.listener)
        if by == "listeners" and (snapshot.signals.of(CoListening).neighbours[songs, 0] == NONE).all():
            return None
        taste = Taste(songs, weights, NO_HISTORY, query.seeds, query.listener, 0.0)
        return self._hybrid(*similarity(snapshot, song, by, apart=apart), taste, Steering(skips=self.skips))

    def _hybrid(self, recipe: Recipe, blend: Blend, taste: Taste, steering: Steering) -> _Order | None:
        ranking = Hybrid(self.snapshot, recipe, blend, taste, steering, self.pool, self.banned)
        if len(taste.songs) and not ranking.is_personal:
            return None
        return _Order(ranking.batches(), ranking.explain)

    def popular(self, *, varied: bool) -> _Order:
        batches = orders.by_popularity(self.snapshot, self.pool, self.banned, varied=varied)
        return _Order(batches, lambda page: _reasons(np.zeros(len(page.songs), np.bool_), "popular", NONE))

    def by_scores(self, reason: Reason) -> _Order | None:
        if self.query.scores is None:
            return None
        # The recording takes the score of the copy that is listed.
        scores = self.query.scores.copy() if len(self.pool.stand_ins) else self.query.scores
        if reason == "newest":
            scores[self.pool.stood_in_for] = scores[self.pool.stand_ins]
        batches = orders.by_score(scores, self.pool, self.banned)
        return _Order(batches, lambda page: _reasons((page.scores > 0) | (reason == "newest"), reason, NONE))

    def by_genres(self, genres: Floats | None) -> _Order | None:
        index = self.snapshot.genres
        if genres is None or not index.known.any():
            return None
        batches = orders.by_score(study.profile_scores(index, genres), self.pool, self.banned)
        return _Order(batches, lambda page: _reasons(index.known[page.songs], "taste_profile", NONE))

    def content(self) -> _Order | None:
        history = self.history
        liked = history.songs[ratings_from_counts(history.plays, history.ratings) >= LIKED]
        scores, because = study.content_scores(self.snapshot.genres, np.union1d(liked, self._followed))
        if not scores.any():
            return None
        batches = orders.by_score(scores, self.pool, self.banned)
        return _Order(
            batches, lambda page: _reasons(because[page.songs] != NONE, "sounds_like", because[page.songs])
        )

    def by_sound(self, vector: Floats, song: int, source: int) -> _Order | None:
        if not vector.any():
            return None
        batches = orders.by_sound(self.snapshot, vector, song, self.pool, self.banned)
        return _Order(batches, lambda page: _reasons(page.scores > UNSCORED, "sounds_like", source))

    def profile(self, genres: Floats | None) -> Floats | None:
        """The listener's profile, the seeds' genres and the target genres, given equal say."""
        profile, index = self.query.profile, self.snapshot.genres
        parts = [] if genres is None else [genres]
        if profile is not None and profile.any():
            parts.append(pearson_form(profile))
        if index.known[self._followed].any():
            parts.append(pearson_form(index.vectors[self._followed].sum(axis=0)))
        return pearson_form(np.sum(parts, axis=0)) if parts else None

    @property
    def _followed(self) -> Ints:
        """The study's strategies know no order, so to them a session is more seeds."""
        return np.union1d(self.query.seeds, self.query.session)

    def page(self, order: _Order | None) -> Ranking:
        """Draw batches until they settle the page. With no order, fall back on popular songs."""
        snapshot, query = self.snapshot, self.query
        batches, explain = order or self.popular(varied=True)
        if query.shuffle:
            batches = orders.shuffled(batches, query.shuffle, query.seed)
        if self.skips and len(self.skips.last):
            batches = orders.ending_with(batches, self.skips.last)
        sizes = np.array((*query.earlier_pages, query.n), np.int32)
        ranked, complete = next(batches, _NOTHING), False
        while True:
            shown = self.pool.shown(ranked.songs)
            places, more = last_page(
                shown, complete, sizes, query.max_per_artist, snapshot.artists.of_song, snapshot.marks
            )
            if more or complete:
                break
            batch = next(batches, None)
            complete = batch is None
            if batch is not None:
                ranked = ranked.followed_by(batch)
        places.sort()
        page = ranked.at(places)
        return Ranking(shown.take(places), page.scores, *explain(page), None if order else "popular", more)


def _reasons(holds: np.ndarray, reason: Reason, because: Ints | int) -> tuple[Ints, Ints]:
    """One reason wherever it holds. The other songs only fill the list."""
    reasons = np.where(holds, CODES[reason], CODES["popular"])
    return reasons.astype(np.int32), np.where(holds, because, NONE).astype(np.int32)


def _with_seeds(songs: Ints, weights: Floats, seeds: Ints) -> tuple[Ints, Floats]:
    others = ~np.isin(songs, seeds)
    each = max(SETTINGS.history.seeds_outweigh * float(weights[others].sum()) / len(seeds), 1)
    weights = np.concatenate((weights[others], np.full(len(seeds), each, np.float32)))
    return np.concatenate((songs[others], seeds)), weights / weights.mean()
