"""What a signal is, and what it is given."""

import json
import weakref
from collections.abc import Iterable, Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, TypeVar, cast

import numpy as np
from scipy import sparse

from segue.engine import colistening
from segue.engine.arrays import map_array, padded, save_array
from segue.engine.inputs import NO_HISTORY, NO_SONGS, NONE, Catalogue, Floats, History, Ints, Reason
from segue.engine.log import Log
from segue.engine.recordings import SongFacts

Candidates = tuple[Ints, Floats]  # songs, and how strongly each is proposed


class Taste(NamedTuple):
    """What a list should go with."""

    songs: Ints
    weights: Floats  # they average 1
    history: History = NO_HISTORY  # pooled
    session: Ints = NO_SONGS  # oldest first
    listener: int = NONE
    others: float = 1.0  # what other listeners' sittings count for


@dataclass
class Training:
    """What signals learn from."""

    log: Log
    songs: SongFacts
    rng: np.random.Generator

    @cached_property
    def rows(self) -> sparse.csr_array:
        return colistening.listening_rows(self.log)

    @cached_property
    def listening(self) -> sparse.csr_array:
        return colistening.weighted(self.rows, self.rng)


class Signal:
    """One kind of evidence. Its attributes are saved with the snapshot: arrays as files, the rest as JSON.

    A rebuild calls `describe` once and `learn` for each set of plays; a server calls `update` for songs
    that change. A list calls `reach` once, and `candidates` and `fill` for each shortlist. `marks` is
    scratch space for kernels, which leave it zero.
    """

    name: ClassVar[str]
    columns: ClassVar[Mapping[str, float]]  # with the weight that each has until one is learned
    reason: ClassVar[Reason | None] = None
    reason_columns: ClassVar[tuple[str, ...]] = ()  # those that speak for the reason
    names_songs: ClassVar[bool] = True  # False leaves `sources` to another signal with the same reason
    taste_columns: ClassVar[tuple[str, ...]] = ()  # those that speak for the history as a whole
    share: ClassVar[float] = 0  # of a shortlist, for its candidates
    per_song: ClassVar[Mapping[str, int]] = {}  # the arrays with a row for each song, and a blank row's value

    def __init__(self, peers: "Signals") -> None:
        self.join(peers)

    def join(self, peers: "Signals") -> None:
        """Weakly: a cycle would keep a replaced snapshot's memory and files until the collector came by."""
        self.peers: Signals = weakref.proxy(peers)

    def describe(self, catalogue: Catalogue) -> None:
        """Make the arrays that depend on the songs alone."""

    def learn(self, training: Training) -> None:
        """Make the arrays that depend on plays. Replace arrays: they are shared with other trainings."""

    def update(self, rows: Ints, changed: Catalogue) -> None:
        """Give these rows the descriptions in `changed`."""

    def grow(self, songs: int) -> None:
        for name, blank in self.per_song.items():
            setattr(self, name, padded(getattr(self, name), songs, blank))

    @property
    def marks_needed(self) -> int:
        """If it marks anything but songs."""
        return 0

    def reach(self, taste: Taste, marks: Ints) -> Any:
        """What the calls below need to know of the taste, or None if this signal has nothing to say."""
        return True

    def candidates(self, reach: Any, free: np.ndarray, size: int, marks: Ints) -> Candidates:
        """Songs for a shortlist of this size. Those that are not `free` are ignored."""
        raise NotImplementedError

    def fill(self, taste: Taste, reach: Any, songs: Ints, marks: Ints, out: Floats) -> None:
        """Write into `out`, which is columns x songs and zero."""
        raise NotImplementedError

    def sources(self, taste: Taste, reach: Any, songs: Ints, wanted: Floats, marks: Ints) -> Ints:
        """The song of the taste that the reason names, or NONE. It matters where `wanted` is positive."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        own = {name: value for name, value in vars(self).items() if name != "peers"}
        arrays = [name for name, value in own.items() if isinstance(value, np.ndarray)]
        for name in arrays:
            save_array(folder, f"{self.name}.{name}", own.pop(name))
        (folder / f"{self.name}.json").write_text(json.dumps({"arrays": arrays, "values": own}))

    def load(self, folder: Path) -> None:
        saved = json.loads((folder / f"{self.name}.json").read_text())
        vars(self).update(saved["values"])
        vars(self).update({name: map_array(folder, f"{self.name}.{name}") for name in saved["arrays"]})


_Kind = TypeVar("_Kind", bound=Signal)


class Signals(dict[type[Signal], Signal]):
    """One of each kind. A signal may read those that come before it."""

    songs: SongFacts

    def __init__(self, kinds: Iterable[type[Signal]]) -> None:
        super().__init__((kind, kind(self)) for kind in kinds)

    def of(self, kind: type[_Kind]) -> _Kind:
        return cast(_Kind, self[kind])

    def fork(self) -> "Signals":
        """Signals that share these ones' arrays, to learn from other plays."""
        forked = Signals(())
        for kind, signal in self.items():
            forked[kind] = copy(signal)
            forked[kind].join(forked)
        return forked
