"""Growing, saving and memory-mapping named tuples of arrays."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


def padded(array: NDArray[Any], rows: int, fill: int = 0) -> NDArray[Any]:
    return np.concatenate((array, np.full((rows, *array.shape[1:]), fill, array.dtype)))


def save_array(folder: Path, name: str, array: NDArray[Any]) -> None:
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError(f"The snapshot's {name} holds values that are not finite.")
    np.save(folder / f"{name}.npy", np.ascontiguousarray(array), allow_pickle=False)


def map_array(folder: Path, name: str) -> NDArray[Any]:
    """Copy-on-write: processes share every page that they have not changed."""
    return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="c"))


def save_arrays(folder: Path, name: str, part: Any) -> None:
    """Write each array of a named tuple to a file of its own."""
    for key, array in part._asdict().items():
        save_array(folder, f"{name}.{key}", array)


def map_arrays(folder: Path, name: str, kind: Any) -> Any:
    return kind(*(map_array(folder, f"{name}.{key}") for key in kind._fields))
