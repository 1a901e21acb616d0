"""The songs that lead from one song to another."""

from collections.abc import Collection
from typing import Any

import numpy as np

from segue.core.errors import Invalid, NotFound
from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.paths import path
from segue.library.songs.service import no_such_song
from segue.recommend.lists.service import Answer, Browsing, browse, recommend
from segue.recommend.mixes import view
from segue.recommend.mixes.schemas import PathOptions

Item = dict[str, Any]


def find_path(
    user: str | None, start: str, options: PathOptions, *, only: Collection[int] | None = None
) -> Answer:
    """From `start` to `options.to`. The filters and `only`, song keys, hold for the songs between them."""
    keys = view.keys_of([start, options.to])
    with browse(user, options) as browsing:
        index = browsing.index
        ends = view.rows_of(index, [keys.get(song, 0) for song in (start, options.to)])
        for song, row in zip((start, options.to), ends, strict=True):
            if row == NONE or not index.listing.facts.listed[row]:
                raise NotFound(no_such_song(song))
        if np.ptp(view.recordings(index)[ends]) == 0:
            raise Invalid("to: A path needs two different recordings.")
        spaces = [space for space in (view.sound(index), view.listening(index)) if space[ends].any(1).all()]
        rows = _walk(browsing, spaces[0], ends, options, only) if spaces else ends
        items = index.listing.cards(rows.tolist())
    fallback = None
    if not spaces:
        items[1:1], fallback = _like_each_end(user, start, options, only)
    for place, item in enumerate(items):
        item |= {"score": round(1 - place / (len(items) - 1), 6), "reason": {"kind": "path"}}
    return Answer(
        user=user,
        strategy=options.strategy,
        fallback=fallback,
        next_cursor=None,
        unknown_songs=[],
        items=items,
    )


def _walk(
    browsing: Browsing, vectors: Floats, ends: Ints, options: PathOptions, only: Collection[int] | None
) -> Ints:
    index, allowed = browsing.index, browsing.allowed
    if only is not None:
        allowed = allowed & view.marked(index, only)
    return path(
        vectors,
        start=ends[0],
        end=ends[1],
        n=options.n,
        allowed=allowed,
        recordings=view.recordings(index),
        artists=view.artists(index)[:, 0],
        max_per_artist=options.max_per_artist,
        shuffle=options.shuffle,
        seed=options.seed,
    )


def _like_each_end(
    user: str | None, start: str, options: PathOptions, only: Collection[int] | None
) -> tuple[list[Item], str | None]:
    """Where the ends share no space: songs like the first, and then songs ever more like the last."""
    between: list[Item] = []
    fallback = None
    for song, count, direction in ((start, (options.n - 1) // 2, 1), (options.to, options.n // 2 - 1, -1)):
        if count:
            exclude = [*options.exclude, start, options.to, *(item["id"] for item in between)]
            half = options.model_copy(update={"n": count, "exclude": exclude})
            answer = recommend(user, half, only=only, like=(song, "both"))
            between += answer["items"][::direction]
            fallback = fallback or answer["fallback"]
    return between, fallback
