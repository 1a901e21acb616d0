"""A quick scan that finds the few listeners who may have enough songs, so that only their lines are parsed.

It knows only the Taste Profile's own layout, `user<TAB>song<TAB>plays` in plain ASCII, and gives up on
anything else. Ids are told apart by 64-bit hashes; listeners who share a bucket are both shortlisted.
"""

import os
import threading
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

BLOCK_BYTES = 1 << 20
LONGEST_ID = 256
LONGEST_LINE = 2 * LONGEST_ID + 16
# It ends a last line that has no newline, and stops every loop.
PADDING = b"\n" + bytes(16)
BUFFER_BYTES = BLOCK_BYTES + LONGEST_LINE + len(PADDING)
MOST_THREADS = 8
BUCKETS = 1 << 24
TAB, LF, CR, ZERO = b"\t\n\r0"
# One bit or value in each of a word's eight bytes.
HIGH_BITS, HASH_SIGNS = np.uint64(0x8080808080808080), np.uint64(0x2323232323232323)
MIXER = np.uint64(0x9E3779B97F4A7C15)

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Runs = NDArray[np.uint32]


@dataclass(frozen=True)
class Scan:
    rows: int
    clean_rows: int


@dataclass(frozen=True)
class _Block:
    offset: int
    runs: Runs
    """For each run of lines by one listener: bucket, start and clean rows. The last holds only the end."""
    rows: int


def shortlist(path: Path, target: Path, *, dropped: Collection[str], more_than: int) -> Scan | None:
    """Copy to `target` the lines of at least every listener with `more_than` rows. None if not plain."""
    size = path.stat().st_size
    with (
        path.open("rb", buffering=0) as file,
        ThreadPoolExecutor(min(MOST_THREADS, os.cpu_count() or 1)) as threads,
    ):
        scan = partial(_scan_block, file.fileno(), _hash_table(dropped))
        counts, blocks = np.zeros(BUCKETS, np.uint32), []
        for block in threads.map(scan, range(0, size, BLOCK_BYTES)):
            if block is None:
                threads.shutdown(cancel_futures=True)
                return None
            np.add.at(counts, block.runs[:-1, 0], block.runs[:-1, 2])
            blocks.append(block)
        with target.open("wb") as out:
            # With a header, no line is taken for one, and no line at all is still a table.
            out.write(b"user\tsong\tplays\n")
            for block in blocks:
                wanted = counts[block.runs[:-1, 0]] > more_than
                edges = block.runs[np.flatnonzero(np.diff(wanted, prepend=False, append=False)), 1]
                for start, end in edges.reshape(-1, 2).tolist():
                    out.write(os.pread(file.fileno(), end - start, block.offset + start))
    rows = sum(block.rows for block in blocks)
    return Scan(rows, int(counts.sum())) if rows else None


def _scan_block(descriptor: int, dropped: Words, offset: int) -> _Block | None:
    """A block owns the lines that start after a newline inside it. The file's first line has none."""
    buffer = _buffer_of_thread(threading.get_ident())
    size = os.preadv(descriptor, [memoryview(buffer)[: BLOCK_BYTES + LONGEST_LINE]], offset)
    buffer[size : size + len(PADDING)] = PADDING
    start = buffer.find(b"\n") + 1 if offset else 0
    runs, rows = _scan_lines(*_views(buffer), start, min(size, BLOCK_BYTES + 1), dropped)
    return _Block(offset, runs, rows) if rows >= 0 else None


@lru_cache(maxsize=MOST_THREADS)
def _buffer_of_thread(_thread: int) -> bytearray:
    """Fresh memory for each block would cost more than scanning it."""
    return bytearray(BUFFER_BYTES)


def _views(buffer: bytearray) -> tuple[Bytes, Words]:
    """The bytes, and the eight that start at each."""
    return np.frombuffer(buffer, np.uint8), np.ndarray(len(buffer) - 7, np.uint64, buffer, strides=(1,))


def _hash_table(ids: Collection[str]) -> Words:
    plain = [name for name in ids if name.isascii() and min(name) >= "#"]
    _, words = _views(bytearray("\n".join(plain).encode() + PADDING))
    return _fill_table(words, len(plain), 4 << len(plain).bit_length())


@njit(cache=True, nogil=True, inline="always")
def _hash_id(words: Words, at: int) -> tuple[np.uint64, int]:
    """The hash of the id at `at`, and its end: the first byte that is below `#` or not ASCII."""
    mixed = np.uint64(0)
    while True:
        word = words[at]
        stops = ((word - HASH_SIGNS) | word) & HIGH_BITS
        length = int(np.int64(trailing_zeros(stops)) >> 3) if stops else 8  # type: ignore[call-arg]
        if stops:
            word &= (np.uint64(1) << np.uint64(8 * length)) - np.uint64(1)
        mixed = (mixed ^ word) * MIXER
        mixed ^= mixed >> np.uint64(32)
        at += length
        if stops:
            return mixed, at


@njit(cache=True, nogil=True, inline="always")
def _slot(table: Words, hashed: np.uint64) -> int:
    slot = np.int64(hashed) & (len(table) - 1)
    while table[slot] and table[slot] != hashed:
        slot = (slot + 1) & (len(table) - 1)
    return int(slot)


@njit(cache=True)
def _fill_table(words: Words, count: int, size: int) -> Words:
    table, at = np.zeros(size, np.uint64), 0
    for _ in range(count):
        hashed, end = _hash_id(words, at)
        table[_slot(table, hashed)] = hashed
        at = end + 1
    return table


@njit(cache=True, nogil=True)
def _scan_lines(data: Bytes, words: Words, at: int, end: int, dropped: Words) -> tuple[Runs, int]:
    """The runs of the lines that start before `end`, and how many lines they hold: -1 if one is not plain."""
    runs = np.empty((end // 6 + 2, 3), np.uint32)
    count = rows = 0
    while at < end:
        user, user_end = _hash_id(words, at)
        song, song_end = _hash_id(words, user_end + 1)
        stop = song_end + 1
        while ZERO <= data[stop] <= ZERO + 9:
            stop += 1
        plain = (
            data[user_end] == TAB
            and data[song_end] == TAB
            and 0 < user_end - at <= LONGEST_ID
            and 0 < song_end - user_end - 1 <= LONGEST_ID
            and 0 < stop - song_end - 1 <= 8
        )
        stop += data[stop] == CR
        if not plain or data[stop] != LF:
            return runs[:0], -1
        bucket = np.int64(user) & (BUCKETS - 1)
        if count == 0 or runs[count - 1, 0] != bucket:
            runs[count] = bucket, at, 0
            count += 1
        runs[count - 1, 2] += dropped[_slot(dropped, song)] == 0
        rows += 1
        at = stop + 1
    runs[count] = 0, at, 0
    return runs[: count + 1].copy(), rows
