"""A list as a placement serves it."""

import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from segue.core.errors import Invalid
from segue.db.transactions import reading
from segue.engine.inputs import NO_SONGS, NONE, Ints, Longs
from segue.library.listeners.service import find_users
from segue.library.songs.service import find_songs
from segue.recommend.lists.cursors import MOST_NAMED, Cursor
from segue.recommend.lists.draws import Answer, Draw
from segue.recommend.lists.schemas import ListOptions, PageOptions
from segue.recommend.placements.definitions import Known, known_placement
from segue.recommend.placements.recording import recent_lists, record
from segue.recommend.placements.schemas import Boost

# Stands for a cursor while a list is put together.
MORE = "more"

Item = dict[str, Any]
Options = TypeVar("Options", bound=ListOptions)


def serve_placement(
    draw: Draw, *, cursor: str | None = None, leave_out: Ints = NO_SONGS, **how: Any
) -> Answer:
    """Takes the place of `draw.answer`."""
    assert isinstance(draw.options, PageOptions) and draw.options.placement
    known, now = known_placement(draw.db, draw.options.placement), time.time()
    position = Cursor.read(cursor) if cursor else Cursor(draw.options.seed or random.getrandbits(32))
    if position.pages:
        raise Invalid("cursor: This is the cursor of a list that had no placement.")
    # With no listener, the seed keeps the pages of a list in one variant.
    variant = known.variant_for(draw.user or str(position.seed))
    draw.options = known.options_for(variant, draw.options)
    resting, how["cursor"] = _resting_songs(draw, known), cursor
    boosts = [boost for boost in known.placement.boosts if not boost.until or now < boost.until.timestamp()]
    if boosts:
        answer = _boosted(draw, boosts, leave_out, resting, how)
    else:
        answer = _rested_first(draw, leave_out, resting, how)
    shown = draw.index.listing.facts.keys[draw.rows]
    answer["next_cursor"] = _next_cursor(
        position, answer["next_cursor"], shown, is_live=bool(how.get("radio"))
    )
    answer["list_id"] = record(draw.user, draw.listener.user_key, known.name, variant, shown.tolist())
    answer["variant"] = variant
    return answer


def _next_cursor(position: Cursor, ranked: str | None, shown: Longs, *, is_live: bool) -> str | None:
    """What gives way changes from page to page, so the cursor names the songs shown, as a radio's does."""
    if not ranked or len(position.served) + len(shown) > MOST_NAMED:
        return None
    if position.since is None:
        since = Cursor.read(ranked).since if is_live and ranked != MORE else int(time.time())
        position = Cursor(position.seed, since=since)
    return position.after(len(shown), shown)


def place_list(name: str, user: str | None, options: Options, make: Callable[[Options], Any]) -> Any:
    """For a list that is not a ranking, such as a path: it takes the options and is recorded, but nothing in
    it is boosted or gives way."""
    with reading() as db:
        known = known_placement(db, name)
    variant = known.variant_for(user or str(random.getrandbits(32)))
    answer = make(known.options_for(variant, options))
    ids = [item["id"] for item in answer["items"]]
    with reading() as db:
        keys, user_key = find_songs(db, ids), user and find_users(db, [user]).get(user)
    shown = [keys[song] for song in ids if song in keys]
    return answer | {"list_id": record(user, user_key or None, name, variant, shown), "variant": variant}


def _resting_songs(draw: Draw, known: Known) -> Ints:
    """The rows of the songs that this listener has been shown here too often, and has never played."""
    if not (draw.user and (most := known.placement.max_showings)):
        return NO_SONGS
    if len(lists := recent_lists(draw.db, draw.user, draw.listener.user_key, known.name)) < most:
        return NO_SONGS
    keys = np.sort(np.fromstring(" ".join(filter(None, lists)), np.int64, sep=" "))
    later = keys[most - 1 :]
    song_keys, plays = draw.listener.history[:2]
    often = set(later[later == keys[: len(later)]].tolist()).difference(song_keys[plays > 0].tolist())
    rows = draw.index.listing.rows_of(np.fromiter(often, np.int64, len(often)))
    return rows.compress(rows != NONE)


def _redrawn(draw: Draw, **changes: Any) -> Draw:
    options = draw.options.model_copy(update=changes)
    return Draw(draw.db, draw.index, draw.user, draw.listener, options, draw.viewer)


def _rested_first(draw: Draw, leave_out: Ints, resting: Ints, how: dict[str, Any]) -> Answer:
    """Resting songs give way to all others, but a list is never short for want of them."""
    if not len(resting):
        return draw.answer(leave_out=leave_out, **how)
    answer = draw.answer(leave_out=np.append(leave_out, resting), **how)
    if not answer["next_cursor"]:
        room = draw.options.n - len(draw.rows)
        rest = _redrawn(draw, n=room + 1)
        items = rest.answer(leave_out=np.append(leave_out, draw.rows), **how)["items"]
        answer["items"] = _in_order([*answer["items"], *items[:room]])
        answer["next_cursor"] = MORE if items[room:] else None
        draw.rows = np.append(draw.rows, rest.rows[:room])
    return answer


def _boosted(
    draw: Draw, boosts: Sequence[Boost], leave_out: Ints, resting: Ints, how: dict[str, Any]
) -> Answer:
    """Each tag's best songs, spread evenly among the best of the rest."""
    n, boosted = draw.options.n, list[tuple[int, Item]]()
    for boost in boosts:
        # Rounded by chance, so that short lists too get the share in the long run.
        if count := min(int(boost.share * n + random.random()), n - len(boosted)):
            tagged = _redrawn(draw, n=count, tag=[*draw.options.tag, boost.tag])
            items = _rested_first(tagged, leave_out, resting, how)["items"]
            reason = {"reason": {"kind": "boosted", "tag": boost.tag}}
            boosted += zip(tagged.rows.tolist(), (item | reason for item in items), strict=True)
            leave_out = np.append(leave_out, tagged.rows)
    answer = _rested_first(draw, leave_out, resting, how)
    others = _within_cap(list(zip(draw.rows.tolist(), answer["items"], strict=True)), boosted, draw.options)
    page = others[: n - len(boosted)]
    if len(page) < len(others) and not answer["next_cursor"]:
        answer["next_cursor"] = MORE
    size = len(page) + len(boosted)
    for number, song in enumerate(boosted):
        page.insert(int((number + 0.5) * size / len(boosted)), song)
    draw.rows = np.array([row for row, _ in page], np.int32)
    answer["items"] = _in_order([item for _, item in page])
    return answer


def _within_cap(
    songs: list[tuple[int, Item]], boosted: list[tuple[int, Item]], options: ListOptions
) -> list[tuple[int, Item]]:
    """Songs go to the end if, with the boosted ones, their artist would be over the cap."""
    seen = Counter(item["artist"] for _, item in boosted)

    def is_over(song: tuple[int, Item]) -> bool:
        seen[artist := song[1]["artist"]] += 1
        return bool(artist) and 0 < options.max_per_artist < seen[artist]

    return sorted(songs, key=is_over)


def _in_order(items: list[Item]) -> list[Item]:
    """Songs from several rankings, with scores that fall as they do in any list."""
    for item, score in zip(items, sorted((item["score"] for item in items), reverse=True), strict=True):
        item["score"] = score
    return items
