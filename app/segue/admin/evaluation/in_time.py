"""The protocols for timed plays: what a listener plays later, and the next song of a sitting."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
import polars as pl
from scipy import sparse

from segue.admin.evaluation.protocols import Estimate, TimeReport, mean_of, sampled
from segue.admin.evaluation.splits import Split, engine_log
from segue.core.errors import Invalid
from segue.core.units import DAY_S
from segue.engine import metrics
from segue.engine.build import build
from segue.engine.inputs import NO_HISTORY, Catalogue, History, Ints, Mask, Query
from segue.engine.log import Log
from segue.engine.ranking import recommend
from segue.engine.snapshot import Snapshot

CUTS, WINDOW = (0.8, 0.85, 0.9, 0.95), 0.05
_RECENCY = -0.8  # the power of a play's age in days


def evaluate_later(
    log: pl.DataFrame, shape: tuple[int, int], catalogue: Catalogue, *, n: int, max_listeners: int, seed: int
) -> TimeReport:
    """At each cut, learn from the listens before it, and find the songs played in the window after it."""
    untimed, timed = _by_time(log)
    scores: dict[str, dict[str, dict[int, list[float]]]] = defaultdict(
        lambda: defaultdict(lambda: defaultdict(list))
    )
    for share in CUTS:
        cut, end = int(len(timed) * share), round(len(timed) * (share + WINDOW))
        past = engine_log(pl.concat((untimed, timed[:cut])), shape)
        snapshot = build(catalogue, past, seed=seed)
        recordings = snapshot.songs.recordings
        past, later = past.pooled(recordings), engine_log(timed[cut:end], shape).pooled(recordings)
        for key in sampled(np.intersect1d(past.keys, later.keys), max_listeners, seed).tolist():
            history, played = past.history_of(key), later.history_of(key)
            heard, met, wanted = np.zeros((3, shape[1]), np.bool_)
            heard[history.songs], met[history.songs], wanted[played.songs] = (
                history.plays > 0,
                True,
                played.plays > 0,
            )
            # A song that was only skipped before is neither a discovery nor played again.
            for task, among, query in (
                ("again", heard, Query(n=n, max_per_artist=0, heard="only")),
                ("discover", ~met, Query(n=n, max_per_artist=0, exclude=history.songs)),
            ):
                if (wanted & among).any():
                    lists = {"hybrid": recordings[recommend(snapshot, history, query).songs]}
                    lists |= _simple_rules(snapshot, history, among, n, by_artist=task == "discover")
                    ranked, held = (
                        metrics.as_ranked(list(lists.values()), n),
                        np.tile(wanted & among, (len(lists), 1)),
                    )
                    for name, score in zip(lists, metrics.ndcg(ranked, sparse.csr_array(held)), strict=True):
                        scores[name][task][key].append(score)
    if not scores:
        raise Invalid("Nothing to find: no listener has plays both before and after a cut.")
    strategies = {
        name: {
            task: mean_of(np.array([np.mean(own) for own in each.values()]), seed)
            for task, each in tasks.items()
        }
        for name, tasks in scores.items()
    }
    listeners = len(set().union(*scores["hybrid"].values()))
    measures = {task: f"{task}: NDCG@{n}" for task in sorted(scores["hybrid"])}
    return TimeReport(
        "time", n, listeners, f"{listeners:,} listeners, {len(CUTS)} cuts", measures, strategies
    )


def _simple_rules(
    snapshot: Snapshot, history: History, among: Mask, n: int, *, by_artist: bool
) -> dict[str, Ints]:
    """The listener's plays of the song, or of its main artist: counted, and weighted by their age."""
    listens, size = history.listens.part(~history.listens.skipped), len(among)
    ages = (history.played_at.max() - listens.at) / DAY_S
    totals: dict[str, np.ndarray] = {
        "most played": np.bincount(history.songs, history.plays, size),
        "recently played": np.bincount(listens.songs, (1 + ages) ** _RECENCY, size),
    }
    if by_artist:
        artists = snapshot.artists.of_song[:, 0] + 1
        totals = {name: np.bincount(artists, each)[artists] * (artists > 0) for name, each in totals.items()}
    totals["popular"] = snapshot.songs.audience
    pool = snapshot.everything.by_popularity[among[snapshot.everything.by_popularity]]
    return {name: pool[np.argsort(-each[pool], kind="stable")[:n]] for name, each in totals.items()}


def evaluate_next(split: Split, catalogue: Catalogue, *, n: int, max_lists: int, seed: int) -> TimeReport:
    """From each point of the held-out sittings, given the songs so far and nothing of the listener."""
    past = engine_log(split.train, split.shape)
    snapshot = build(catalogue, past, seed=seed)
    recordings = snapshot.songs.recordings
    later = engine_log(split.test, split.shape).pooled(recordings)
    sittings, songs = _sittings(later)
    starts = np.searchsorted(sittings, sittings)
    places = sampled(np.flatnonzero(starts < np.arange(len(songs))), max_lists, seed)
    if not len(places):
        raise Invalid("Nothing to find: no held-out sitting has two timed plays. Add an 'at' column.")
    follows, popular = _follow_counts(past.pooled(recordings)), snapshot.everything.by_popularity

    def simply(first: Callable[[Ints], Ints]) -> Callable[[Ints, bool], Ints]:
        def rank(session: Ints, repeats: bool) -> Ints:
            listed = np.append(first(session), popular[: 2 * n + len(session)])
            listed = listed[np.sort(np.unique(listed, return_index=True)[1])]
            return (listed if repeats else listed[~np.isin(listed, session)])[:n]

        return rank

    def what_follows(session: Ints) -> Ints:
        entries = slice(*follows.indptr[session[-1] : session[-1] + 2])
        return np.asarray(follows.indices[entries][np.argsort(-follows.data[entries], kind="stable")])

    def hybrid(session: Ints, repeats: bool) -> Ints:
        query = Query(n=n, max_per_artist=0, session=session, repeats=repeats)
        return recordings[recommend(snapshot, NO_HISTORY, query).songs]

    rankers = {
        "hybrid": hybrid,
        "what follows": simply(what_follows),
        "popular": simply(lambda session: session[:0]),
    }
    strategies: dict[str, dict[str, Estimate]] = defaultdict(dict)
    for name, rank in rankers.items():
        for suffix, repeats in (("", False), ("_with_repeats", True)):
            hits = (
                metrics.as_ranked([rank(songs[starts[place] : place], repeats) for place in places], n)
                == songs[places, None]
            )
            strategies[name][f"hit_rate{suffix}"] = mean_of(hits.any(axis=1) * 1.0, seed)
            strategies[name][f"mrr{suffix}"] = mean_of(hits @ (1 / np.arange(1, n + 1)), seed)
    measures = {"hit_rate": f"hit rate@{n}", "mrr": f"MRR@{n}"}
    measures |= {f"{name}_with_repeats": f"{heading}, repeats" for name, heading in measures.items()}
    listeners = len(np.unique(later.listeners[~later.listens.skipped][places]))
    return TimeReport(
        "next", n, listeners, f"{len(places):,} lists for {listeners:,} listeners", measures, dict(strategies)
    )


def _by_time(log: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    timed = log.filter(pl.col("at") != 0).sort("at", maintain_order=True)
    if timed["at"].n_unique() < 2:
        raise Invalid("The plays have no times to cut by. Add an 'at' column, or use --protocol segue.")
    return log.filter(pl.col("at") == 0), timed


def _sittings(log: Log) -> tuple[Ints, Ints]:
    """The sitting and the song of each play, in order."""
    return log.sittings[~log.listens.skipped], log.listens.songs[~log.listens.skipped]


def _follow_counts(log: Log) -> sparse.csr_array:
    """Songs x the songs played straight after them."""
    sittings, songs = _sittings(log)
    follows = np.flatnonzero(sittings[1:] == sittings[:-1])
    entries = np.ones(len(follows)), (songs[follows], songs[follows + 1])
    return sparse.csr_array(entries, shape=(log.plays.shape[1],) * 2)
