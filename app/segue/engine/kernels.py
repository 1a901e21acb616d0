"""Compilation settings, and the steps that the compiled loops share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

from segue.engine.inputs import Floats, Ints
from segue.engine.kernel_cache import stamped_by_imports

_Function = TypeVar("_Function", bound=Callable[..., Any])
# A whole number in compiled code. A constant is cast to np.int64 before a call, or it would compile a copy.
Int = Any

_OPTIONS: dict[str, Any] = {
    "cache": True,
    "no_cfunc_wrapper": True,
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "error_model": "numpy",
}

# A positive float's leading bits sort as the float does. These tell values about 9% apart.
_BUCKET_SHIFT = 20
_BUCKETS = 1 << (31 - _BUCKET_SHIFT)
_CACHE_LINE = 64


def kernel(function: _Function) -> _Function:
    """Compile a short loop. It keeps the GIL, so threads can share its scratch arrays."""
    return _compiled(function)


def parallel_kernel(function: _Function) -> _Function:
    """Compile a long loop, which lets other threads run."""
    return _compiled(function, nogil=True)


def step(function: _Function) -> _Function:
    """Compile a part of a kernel. Python never calls it, which saves compiling the wrappers."""
    return _compiled(function, cache=False, no_cpython_wrapper=True)


def _compiled(function: _Function, **options: Any) -> _Function:
    with stamped_by_imports():
        return cast(_Function, numba.njit(**_OPTIONS | options)(function))


def _prefetch_instruction(_typing: Any, address: Any) -> Any:
    def emit(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, word = builder.inttoptr(arguments[0], cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, word, word, word])
        prefetch = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(prefetch, [pointer, word(0), word(3), word(1)])  # to read, to keep, and data

    return numba.void(numba.intp), emit


_prefetch: Any = intrinsic(_prefetch_instruction)


@step
def fetch_rows(array: NDArray[Any], rows: Ints) -> None:
    """Ask memory for all these rows at once. A loop over scattered songs would wait for each in turn."""
    start, width = np.intp(array.ctypes.data), array.strides[0]
    for row in rows:
        for offset in range(0, width, _CACHE_LINE):
            _prefetch(start + row * width + offset)


@step
def direction(vectors: Floats, songs: Ints, weights: Floats) -> Floats:
    """The weighted sum of some songs' vectors, scaled to length 1."""
    fetch_rows(vectors, songs)
    total = np.zeros(vectors.shape[1], np.float32)
    for place in range(len(songs)):
        song, weight = songs[place], weights[place]
        for dimension in range(len(total)):
            total[dimension] += weight * vectors[song, dimension]
    length = np.float32(1e-12)
    for dimension in range(len(total)):
        length += total[dimension] * total[dimension]
    for dimension in range(len(total)):
        total[dimension] /= np.sqrt(length)
    return total


@step
def dot(vectors: Floats, song: Int, other: Floats) -> np.float32:
    total = np.float32(0)
    for dimension in range(len(other)):
        total += vectors[song, dimension] * other[dimension]
    return total


@kernel
def strongest(values: Floats, count: Int) -> Ints:
    """The places of the `count` largest positive values, in no order, with near ties settled by place.

    Two passes over a histogram take a fraction of the time of an exact selection.
    """
    bits = values.view(np.int32)
    sizes = np.zeros(_BUCKETS, np.int32)
    top = 0
    for place in range(len(bits)):
        bucket = max(bits[place] >> _BUCKET_SHIFT, 0)
        sizes[np.uint32(bucket)] += 1
        top = max(top, bucket)
    edge, room = top, count
    while edge > 0 and sizes[edge] <= room:
        room -= sizes[edge]
        edge -= 1
    if edge == 0:
        room = 0

    places = np.empty(count + 1, np.int32)
    found = 0
    for place in range(len(bits)):
        bucket = bits[place] >> _BUCKET_SHIFT
        at_edge = (bucket == edge) & (room > 0)
        places[np.uint32(found)] = place
        found += (bucket > edge) | at_edge
        room -= at_edge
    return places[:found]
