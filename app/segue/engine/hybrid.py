"""The default strategy: shortlist songs, compute their signals, blend them, and rerank."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from segue.engine import rerank
from segue.engine.blend import Blend
from segue.engine.inputs import NO_SONGS, NONE, Floats, History, Ints, Pool
from segue.engine.orders import Batch
from segue.engine.reasons import explain
from segue.engine.settings import SETTINGS
from segue.engine.shortlists import Shortlists
from segue.engine.signals.base import Taste
from segue.engine.signals.recipes import AGAIN, DISCOVER, NEXT, Recipe
from segue.engine.signals.sequence import Sequence
from segue.engine.skips import Skips
from segue.engine.snapshot import Snapshot
from segue.engine.vectors import COARSE_ONE, along, cosines

_SETTINGS = SETTINGS.shortlist
_column = DISCOVER.columns.index
_NEW_SONG_COLUMNS = _column("newness"), _column("sound_neighbours"), _column("artist_songs")


class Steering(NamedTuple):
    """What changes the blend's order."""

    disliked: Ints = NO_SONGS
    avoided: Ints = NO_SONGS
    genres: Floats | None = None  # in Pearson form
    skips: Skips | None = None
    widens: bool = False  # whether to make room for a second taste and a new song


def session_taste(snapshot: Snapshot, session: Ints, history: History, listener: int) -> Taste:
    """The last songs of a session, of which the latest count most."""
    settings = SETTINGS.sequence
    last = session[::-1][: settings.songs_followed].copy()
    weights = np.arange(1, len(last) + 1, dtype=np.float32) ** np.float32(-settings.fade)
    others = settings.housemates if snapshot.signals.of(Sequence).has_housemates(listener) else 1.0
    return Taste(last, weights * (len(last) / weights.sum()), history, session, listener, others)


def first_size(snapshot: Snapshot, shortlists: Shortlists) -> int:
    return shortlists.room(
        _SETTINGS.household_size
        if snapshot.few_listeners and shortlists.recipe is not NEXT
        else _SETTINGS.size
    )


class Hybrid:
    """One ranking. It scores one shortlist, then a longer one of what is left, and so on."""

    def __init__(
        self,
        snapshot: Snapshot,
        recipe: Recipe,
        blend: Blend,
        taste: Taste,
        steering: Steering,
        pool: Pool,
        banned: Ints,
    ) -> None:
        self._snapshot, self._blend, self._steering = snapshot, blend, steering
        self._shortlists = Shortlists(snapshot, recipe, taste, pool, banned)
        self._fillers, self._size = pool.by_popularity, first_size(snapshot, self._shortlists)
        self._signals = np.empty((0, 0), np.float32)  # of every song scored so far
        if recipe is AGAIN:
            self._size = len(pool.by_popularity) + 1
        elif len(found := _scan(snapshot, taste, steering.genres, pool)):
            self._fillers = np.concatenate((found, self._fillers))
            # A narrow filter leaves the scan's best enough room, and plays say well which those are.
            if steering.genres is not None or not (
                _is_narrow(snapshot, pool) and snapshot.songs.audience[found[0]]
            ):
                self._size = max(self._size, _SETTINGS.wider_after_scan * _SETTINGS.size)
        self._first = self._next(np.inf)

    @property
    def is_personal(self) -> bool:
        """False if nothing is known of the taste's songs: no sound, artist, tag or other listener."""
        songs, _, places = self._first
        personal = self._shortlists.recipe.personal
        # The best song nearly always settles it.
        return not len(songs) or bool(
            self._signals[:, places[0]][personal].any() or self._signals[personal].any()
        )

    def batches(self) -> Iterator[Batch]:
        batch = self._first
        yield batch
        while len(batch.songs) == self._size:
            self._size *= _SETTINGS.growth
            yield (batch := self._next(batch.scores[-1]))

    def explain(self, page: Batch) -> tuple[Ints, Ints]:
        return explain(self._shortlists, self._blend, page.songs, self._signals.take(page.places, axis=1))

    def _next(self, ceiling: float) -> Batch:
        snapshot, steering, taste = self._snapshot, self._steering, self._shortlists.taste
        songs = self._shortlists.take(self._size, self._fillers)
        signals = self._shortlists.signals(songs)
        log_odds, before = self._blend.score(signals.T), self._signals.shape[1]
        if steering.widens and before:
            # This far down, little speaks for any song, and a new one has the most to gain from a hearing.
            log_odds += SETTINGS.rerank.new_songs_deeper * signals[_NEW_SONG_COLUMNS[0]]
        order = (-log_odds).argsort()
        changed = steering.widens and (
            rerank.spread_second_taste(
                snapshot.factors.vectors, taste.songs, taste.weights, songs, order, log_odds
            )
            or rerank.spread_second_taste(
                snapshot.sound.vectors, taste.songs, taste.weights, songs, order, log_odds
            )
        )
        if (
            changed
            or len(steering.disliked)
            or len(steering.avoided)
            or steering.skips
            or steering.genres is not None
        ):
            log_odds -= _penalties(snapshot, steering, songs, log_odds)
            order = (-log_odds).argsort()

        if (
            steering.widens
            and not before
            and rerank.raise_new_song(signals, _NEW_SONG_COLUMNS, len(taste.songs), order, log_odds)
        ):
            order = (-log_odds).argsort()
        self._signals = np.hstack((self._signals, signals)) if before else signals
        return Batch(songs[order], np.minimum(expit(log_odds[order]), ceiling), order + before)


def _is_narrow(snapshot: Snapshot, pool: Pool) -> bool:
    return _SETTINGS.size < len(pool.by_popularity) < len(snapshot.everything.by_popularity) // 2


def _scan(snapshot: Snapshot, taste: Taste, genres: Floats | None, pool: Pool) -> Ints:
    """Where the history's neighbour lists cannot be relied on, the best songs of a direct comparison."""
    sound, among = snapshot.sound, pool.by_popularity
    if genres is not None:
        return _best(among, cosines(snapshot.genres.vectors, genres)[among])
    if _is_narrow(snapshot, pool):
        among = among[: _SETTINGS.scan]  # few neighbours pass a narrow filter
    elif len(sound.unlinked) == 0:
        return NO_SONGS
    elif (sound.neighbours[taste.songs, -1] != NONE).any():
        # The history has its neighbours, but none of these is among them.
        among = sound.unlinked[-_SETTINGS.scan :]
        among = among[pool.allowed[among]]
    fit = along(snapshot.factors.coarse, taste.songs, taste.weights, among)
    fit += _SETTINGS.sound_in_scan * along(sound.coarse, taste.songs, taste.weights, among)
    fit += COARSE_ONE * _SETTINGS.popularity_in_scan * np.log1p(snapshot.songs.audience.take(among))
    return _best(among, fit)


def _best(songs: Ints, fit: Floats) -> Ints:
    count = _SETTINGS.wider_after_scan * _SETTINGS.size
    top = np.argpartition(fit, -count)[-count:] if len(fit) > count else np.arange(len(fit))
    return songs[top[np.argsort(-fit[top])]]


def _penalties(snapshot: Snapshot, steering: Steering, songs: Ints, log_odds: Floats) -> Floats:
    """A dislike nudges. Skips, and what a request asks for outright, must be able to overturn any history."""
    settings, penalties = SETTINGS.rerank, np.zeros(len(songs), np.float32)
    if not len(songs):
        return penalties
    if len(steering.disliked):
        disliked = steering.disliked[-settings.dislikes_compared :]
        penalties += settings.dislike_penalty * _resemblance(snapshot, songs, disliked)
    force = max(float(np.ptp(log_odds)), settings.least_force)
    if steering.skips:
        penalties += force * steering.skips.penalties(snapshot, songs)
    if len(steering.avoided):
        penalties += force * _resemblance(snapshot, songs, steering.avoided)
    if steering.genres is not None:
        fit = snapshot.genres.vectors[songs] @ steering.genres
        penalties += settings.genre_force * force * (fit.max() - fit)
    return penalties


def _resemblance(snapshot: Snapshot, listed: Ints, others: Ints) -> Floats:
    """From 0 to 1, how much each listed song is like the nearest of `others`, by sound or by audience."""
    by_sound, by_audience = (
        (vectors[others] @ vectors[listed].T).max(axis=0, initial=0)
        for vectors in (snapshot.sound.vectors, snapshot.factors.vectors)
    )
    return np.asarray(np.maximum(by_sound, by_audience) ** 2)
