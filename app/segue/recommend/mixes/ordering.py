"""Putting a list's songs in an order that flows, with each classical work in one piece."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from segue.engine.flow import Traits, flowing_order
from segue.engine.inputs import NONE
from segue.library.songs.movements import movement_of
from segue.recommend.lists.service import looking_up
from segue.recommend.mixes import view

Item = dict[str, Any]

_MOSTLY = 2 / 3


def flowing(items: Sequence[Item], *, after: str | None = None) -> list[Item]:
    """It begins with the first song or, `after` a song's id, with what best follows that."""
    pieces = _pieces(items)
    ids = [*filter(None, [after]), *(piece[0]["id"] for piece in pieces)]
    with looking_up(ids) as (index, rows):
        facts = index.listing.facts
        if (rows == NONE).any():  # deleted this moment
            return list(items)
        vectors = view.directions(index, view.space_for(index, rows), rows)
        bpm, energy = facts.bpm[rows], facts.energy[rows]
        bpm[bpm <= 0] = energy[energy < 0] = np.nan
        traits = Traits(vectors, view.artists(index)[rows], bpm, energy)
    order = flowing_order(traits)
    return [item for place in (order[1:] - 1 if after else order) for item in pieces[place]]


def is_movement(item: Item) -> bool:
    return movement_of(item["title"]) is not None


def mostly_classical(items: Sequence[Item]) -> bool:
    """Whether a movement is at home among these songs."""
    performers = {item["artist"] for item in items if is_movement(item)}
    classical = [
        "classical" in (item["genre"] or "").casefold() or item["artist"] in performers for item in items
    ]
    return sum(classical) >= _MOSTLY * max(len(items), 1)


def _pieces(items: Sequence[Item]) -> list[list[Item]]:
    """Each song alone, but for the movements of one work, which go together and in their order."""
    pieces: dict[Any, list[tuple[int, Item]]] = defaultdict(list)
    for item in items:
        if movement := movement_of(item["title"]):
            pieces[item["artist"], item["album"], movement.work].append((movement.number, item))
        else:
            pieces[item["id"]].append((0, item))
    return [[item for _, item in sorted(piece, key=lambda pair: pair[0])] for piece in pieces.values()]
