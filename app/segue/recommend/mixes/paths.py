"""The songs that lead from one song to another."""

from dataclasses import replace

import numpy as np

from segue.core.errors import Invalid, NotFound
from segue.db.transactions import reading
from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.paths import path
from segue.library.songs.service import get_song, is_listed
from segue.recommend.lists.draws import Answer, Browsing
from segue.recommend.lists.service import browse, recommend
from segue.recommend.lists.song_keys import SongKeys
from segue.recommend.mixes import view
from segue.recommend.mixes.ordering import Item
from segue.recommend.mixes.radio import playable_by
from segue.recommend.mixes.schemas import PathOptions
from segue.recommend.mixes.scope import Scope


def find_path(
    user: str | None, start: str, options: PathOptions, *, within: SongKeys | None = None
) -> Answer:
    """From `start` to `options.to`. The filters and `within` hold for the songs between them."""
    with reading() as db:
        keys = [get_song(db, song, is_listed).key for song in (start, options.to)]
    scope = replace(playable_by(user, options), on_server=within)
    with browse(user, options, scope) as browsing:
        index = browsing.index
        ends = view.rows_of(index, keys)
        if NONE in ends:
            raise NotFound("One of these songs has just been deleted.")
        if np.ptp(view.recordings(index)[ends]) == 0:
            raise Invalid("to: A path needs two different recordings.")
        spaces = [space for space in (view.sound(index), view.listening(index)) if space[ends].any(1).all()]
        rows = _walk(browsing, spaces[0], ends, options) if spaces else ends
        items = index.listing.cards(rows.tolist())
    fallback = None
    if not spaces:
        items[1:1], fallback = _like_each_end(user, start, options, scope)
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


def _walk(browsing: Browsing, vectors: Floats, ends: Ints, options: PathOptions) -> Ints:
    index = browsing.index
    return path(
        vectors,
        start=ends[0],
        end=ends[1],
        n=options.n,
        allowed=browsing.allowed,
        recordings=view.recordings(index),
        artists=view.artists(index)[:, 0],
        max_per_artist=options.max_per_artist,
        shuffle=options.shuffle,
        seed=options.seed,
    )


def _like_each_end(
    user: str | None, start: str, options: PathOptions, scope: Scope
) -> tuple[list[Item], str | None]:
    """Where the ends share no space: songs like the first, and then songs ever more like the last."""
    between: list[Item] = []
    fallback = None
    for song, count, direction in ((start, (options.n - 1) // 2, 1), (options.to, options.n // 2 - 1, -1)):
        if count:
            exclude = [*options.exclude, start, options.to, *(item["id"] for item in between)]
            half = options.model_copy(update={"n": count, "exclude": exclude})
            answer = recommend(user, half, within=scope, like=(song, "both"))
            between += answer["items"][::direction]
            fallback = fallback or answer["fallback"]
    return between, fallback
