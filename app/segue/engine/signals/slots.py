"""Small tables of whatever a taste reaches, so that a list's work never depends on the catalogue's size.

Each song or artist that is reached gets a slot in the table, and `marks` maps rows to slots meanwhile.
"""

from typing import NamedTuple

import numpy as np

from segue.engine.inputs import Floats, Ints
from segue.engine.kernels import Int, kernel, step


class Reach(NamedTuple):
    rows: Ints  # by slot; slot 0 stays blank
    strengths: Floats  # as candidates
    table: Floats  # (slots, columns)


@step
def slot_of(row: Int, marks: Ints, rows: Ints, used: Int) -> tuple[Int, Int]:
    """The row's slot, given on first use, and the count of slots in use.

    Whether a row is new cannot be predicted, so this does without a branch. Unsigned indices spare
    the check for negative ones.
    """
    slot = marks[np.uint32(row)]
    fresh = slot == 0
    rows[np.uint32(used)] = row
    slot += fresh * used
    marks[np.uint32(row)] = slot
    return np.uint32(slot), used + fresh


@step
def mark(rows: Ints, marks: Ints) -> None:
    for slot in range(1, len(rows)):
        marks[np.uint32(rows[slot])] = slot


@step
def unmark(rows: Ints, marks: Ints) -> None:
    for row in rows:
        marks[np.uint32(row)] = 0


@kernel
def fill_roots(rows: Ints, table: Floats, scale: float, songs: Ints, marks: Ints, out: Floats) -> None:
    """Give each song the square roots of its scaled row of the table, as far as `out` has columns."""
    mark(rows, marks)
    for place in range(len(songs)):
        slot = np.uint32(marks[np.uint32(songs[place])])
        for column in range(len(out)):
            out[column, place] = np.sqrt(table[slot, column] * np.float32(scale))
    unmark(rows, marks)


def damping(history_length: int) -> float:
    """Scales sums over a history, so that a long one does not make every song look good."""
    return float(max(history_length, 1) ** -0.5)
