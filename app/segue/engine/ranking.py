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


def similar(snapshot: Snapshot, by: By, history: History, query: Query) -> Ranking:
    """The songs most like the query's seeds, and like a `session` that has followed them.

    The history says only which songs to leave out, and which were skipped.
    """
    request = Request(snapshot, history, query)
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
        self._named = history.songs, query.session, query.seeds
        if len(snapshot.songs.copies):
            query = query._replace(
                exclude=recordings[query.exclude],
                seeds=recordings[query.seeds],
                avoid=recordings[query.avoid],
                session=recordings[query.session],
                skipped=recordings[query.skipped],
            )
        self.snapshot, self.query = snapshot, query
        self.history = pooled(history, recordings)
        self.songs, self.weights, heard, self.disliked = weigh(self.history)
        self.skips = skips_of(self.history, query.now, query.skipped, query.session)
        self.pool: Pool = query.pool or snapshot.everything
        if query.heard == "only":
            self.pool = snapshot.songs.among(self.pool, heard, history.songs[history.songs != NONE])
        known = heard if query.heard == "no" else NO_SONGS
        played = NO_SONGS if query.repeats else query.session
        self.banned = np.concatenate(
            (self.disliked, query.exclude, query.seeds, query.avoid, query.skipped, played, known)
        )

    def personal(self, genres: Floats | None) -> _Order | None:
        snapshot, query = self.snapshot, self.query
        steering = Steering(self.disliked, query.avoid, genres, self.skips, widens=True)
        taste, blend = Taste(self.songs, self.weights, self.history), snapshot.blends[DISCOVER.name]
        if seeds := self._seeds():
            taste = Taste(*_with_seeds(self.songs, self.weights, *seeds), History.of(seeds[0]))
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
        if seeds := self._seeds():
            songs, weights = _with_seeds(taste.songs, taste.weights, *seeds)
            taste = taste._replace(songs=songs, weights=weights)
        steering = Steering(self.disliked, query.avoid, genres, self.skips)
        return self._hybrid(NEXT, snapshot.blends[NEXT.name], taste, steering)

    def similar(self, by: By) -> _Order | None:
        snapshot, query = self.snapshot, self.query
        if not (found := self._seeds()):
            return None
        songs, weights = seeds, _ = found
        if len(session := query.session[~np.isin(query.session, seeds)]):
            # The seeds keep half of the say, so that a radio moves without drifting away.
            since = session_taste(snapshot, session, NO_HISTORY, NONE)
            songs = np.append(seeds, since.songs)
            weights = np.append(weights / weights.sum(), since.weights / since.weights.sum())
        weights = weights / weights.mean()
        if by == "sound":
            vector, skipped = (
                weights @ snapshot.sound.vectors[songs] / len(songs),
                self.skips and self.skips.skipped,
            )
            if skipped is not None and len(skipped) > 1 and vector.any():
                vector -= snapshot.sound.vectors[skipped].mean(axis=0) / 2
            elif len(songs) == 1:
                return self.by_sound(vector, songs[0], songs[0])
            return self.by_sound(unit(vector), NONE, seeds[0])
        if by == "listeners" and (snapshot.signals.of(CoListening).neighbours[songs, 0] == NONE).all():
            return None
        apart = snapshot.signals.of(Sequence).has_housemates(query.listener)
        taste = Taste(songs, weights, NO_HISTORY, songs[::-1].copy(), query.listener, 0.0)
        return self._hybrid(*similarity(snapshot, seeds, by, apart=apart), taste, Steering(skips=self.skips))

    def _seeds(self) -> tuple[Ints, Floats] | None:
        """Each seed song, ascending, with how many seeds it counts as."""
        query = self.query
        if not len(query.seeds) and not query.seed_groups:
            return None
        groups = (np.unique(query.seeds), *query.seed_groups)
        shares = [np.full(len(group), 1 / len(group) if place else 1) for place, group in enumerate(groups)]
        songs, places = np.unique(np.concatenate(groups), return_inverse=True)
        return songs, np.bincount(places, np.concatenate(shares)).astype(np.float32)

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
        return np.unique(np.concatenate((self.query.seeds, *self.query.seed_groups, self.query.session)))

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
            reserves = np.count_nonzero(np.isin(ranked.songs, self.skips.last)) if self.skips else 0
            artists, cap = snapshot.artists.of_song, query.max_per_artist
            places, more = last_page(shown, int(reserves), complete, sizes, cap, artists, snapshot.marks)
            if more or complete:
                break
            batch = next(batches, None)
            complete = batch is None
            if batch is not None:
                ranked = ranked.followed_by(batch)
        places.sort()
        page = ranked.at(places)
        reasons, because = explain(page)
        if len(snapshot.songs.copies):
            because = self._as_named(because)
        return Ranking(shown.take(places), page.scores, reasons, because, None if order else "popular", more)

    def _as_named(self, because: Ints) -> Ints:
        """A reason names the copy that the request or the history has, if that is still available."""
        songs, named = self.snapshot.songs, np.concatenate(self._named)
        named = named[named != NONE]
        named = named[songs.available[named] & np.isin(songs.recordings[named], because)]
        copies = dict(zip(songs.recordings[named].tolist(), named.tolist(), strict=True))
        listed = self.snapshot.everything.shown(because)
        listed = np.where((because != NONE) & (songs.recordings[listed] == because), listed, because)
        return np.array(
            [copies.get(*pair) for pair in zip(because.tolist(), listed.tolist(), strict=True)], np.int32
        )


def _reasons(holds: np.ndarray, reason: Reason, because: Ints | int) -> tuple[Ints, Ints]:
    """One reason wherever it holds. The other songs only fill the list."""
    reasons = np.where(holds, CODES[reason], CODES["popular"])
    return reasons.astype(np.int32), np.where(holds, because, NONE).astype(np.int32)


def _with_seeds(songs: Ints, weights: Floats, seeds: Ints, shares: Floats) -> tuple[Ints, Floats]:
    others = ~np.isin(songs, seeds)
    each = max(SETTINGS.history.seeds_outweigh * float(weights[others].sum() / shares.sum()), 1)
    weights = np.concatenate((weights[others], shares * each))
    return np.concatenate((songs[others], seeds)), weights / weights.mean()
