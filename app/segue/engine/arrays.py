"""Growing, saving and memory-mapping named tuples of arrays."""

import math
import mmap
import weakref
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

# A mapped array can grow in place to this many times its size.
_ROOM = 3


def padded(array: NDArray[Any], rows: int, fill: int = 0) -> NDArray[Any]:
    """With more rows. A mapped array grows into the room after it, so that its pages stay shared."""
    mapped, shape = array.base, (len(array) + rows, *array.shape[1:])
    if isinstance(mapped, _Mapped) and mapped.fits(array, shape):
        longer = mapped.array(shape, array.dtype)
        if fill:
            longer[len(array) :] = fill
        return longer
    return np.concatenate((array, np.full((rows, *array.shape[1:]), fill, array.dtype)))


class _Mapped(mmap.mmap):
    """An array's file, and after it zeros that take no space on disk or in memory until they are written."""

    start: int
    # The array that has all the rows in use. Any other is a part of it, or has been outgrown.
    whole: "weakref.ref[NDArray[Any]]"

    def array(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> NDArray[Any]:
        array: NDArray[Any] = np.ndarray(shape, dtype, self, self.start)
        self.whole = weakref.ref(array)
        return array

    def fits(self, array: NDArray[Any], shape: tuple[int, ...]) -> bool:
        return self.whole() is array and self.start + math.prod(shape) * array.itemsize <= len(self)


def save_array(folder: Path, name: str, array: NDArray[Any]) -> None:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"The snapshot's {name} holds values that are not finite.")
    np.save(folder / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)


def map_array(folder: Path, name: str) -> NDArray[Any]:
    """Copy-on-write: processes share every page that they have not changed."""
    path = folder / f"{name}.npy"
    stored = np.load(path, mmap_mode="r")
    with path.open("r+b") as file:
        file.truncate(stored.offset + _ROOM * stored.nbytes)
        mapped = _Mapped(file.fileno(), 0, access=mmap.ACCESS_COPY)
    mapped.start = stored.offset
    return mapped.array(stored.shape, stored.dtype)


def save_arrays(folder: Path, name: str, part: Any) -> None:
    """Write each array of a named tuple to a file of its own."""
    for key, array in part._asdict().items():
        save_array(folder, f"{name}.{key}", array)


def map_arrays(folder: Path, name: str, kind: Any) -> Any:
    return kind(*(map_array(folder, f"{name}.{key}") for key in kind._fields))
