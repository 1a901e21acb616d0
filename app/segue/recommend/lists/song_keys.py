"""Sets of songs that narrow a list, such as those on a listener's server."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import Connection, Select

from segue.db.integers import read_integers


@dataclass(frozen=True)
class SongKeys:
    """Bytes keep their hash, so the pool that a large set leaves is quickly found again."""

    packed: bytes = b""

    @classmethod
    def of(cls, keys: ArrayLike) -> Self:
        return cls(np.sort(np.asarray(keys, np.int64)).tobytes())

    @classmethod
    def read(cls, db: Connection, query: Select[int]) -> Self:
        return cls.of(read_integers(db, query)[0])

    @classmethod
    def joined(cls, parts: Iterable[Self]) -> Self:
        first, *others = list(filter(None, parts)) or [cls()]
        return cls.of(np.concatenate([part.keys for part in (first, *others)])) if others else first

    @property
    def keys(self) -> NDArray[np.int64]:
        return np.frombuffer(self.packed, np.int64)

    def __len__(self) -> int:
        return len(self.keys)


NO_KEYS = SongKeys()
