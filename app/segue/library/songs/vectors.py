"""Songs' embeddings and genre vectors, each in the space that it came from."""

import time
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Literal

import numpy as np
from more_itertools import sliced
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import Connection, delete, func, select

from segue.audio.model import ModelInfo
from segue.db.dialect import among
from segue.db.tables import Record, spaces, vectors
from segue.db.upserts import upsert, upsert_row
from segue.library.songs.service import touch_songs

Part = Literal["embedding", "genres"]
Keys = NDArray[np.int64]
Matrix = NDArray[np.float32]

STORED = np.dtype("<f4")
ROWS_PER_READ = 10_000


def pack(vector: ArrayLike) -> bytes:
    return np.asarray(vector, STORED).tobytes()


def unpack(blob: bytes) -> Matrix:
    return np.frombuffer(blob, STORED)


def list_spaces(db: Connection) -> list[Record]:
    """In order of trust: what the user imported, then the newest model."""
    return list(db.execute(select(spaces).order_by(spaces.c.imported.desc(), spaces.c.created_at.desc())))


def add_space(
    db: Connection, name: str, *, labels: Sequence[str] | None, dims: int | None, imported: bool
) -> None:
    row = {"name": name, "labels": labels, "dims": dims, "imported": imported, "created_at": time.time()}
    upsert_row(db, spaces, row)


def add_model_space(db: Connection, model: ModelInfo) -> None:
    add_space(db, model.name, labels=model.labels, dims=model.dims, imported=False)


def save_vectors(db: Connection, space: str, part: Part, blobs: Mapping[int, bytes | None]) -> None:
    """Store vectors by song key; None removes one. A song counts as changed only if its vector did."""
    here = (vectors.c.space == space, among(db, vectors.c.song_key, blobs))
    before = dict(db.execute(select(vectors.c.song_key, vectors.c[part]).where(*here)).all())
    if changed := [key for key, blob in blobs.items() if before.get(key) != blob]:
        columns = {
            "space": [space] * len(changed),
            "song_key": changed,
            part: [blobs[key] for key in changed],
        }
        upsert(db, vectors, columns, update=[part])  # type: ignore[arg-type]
        if None in blobs.values():
            db.execute(
                delete(vectors).where(*here, vectors.c.embedding.is_(None), vectors.c.genres.is_(None))
            )
        touch_songs(db, changed)


def drop_vectors(db: Connection, space: str, keys: Collection[int] | None = None) -> None:
    """Remove these songs' vectors, or all, from a space, and the space itself if that empties it."""
    chosen = delete(vectors).where(vectors.c.space == space)
    if keys is not None:
        chosen = chosen.where(among(db, vectors.c.song_key, keys))
    touch_songs(db, db.scalars(chosen.returning(vectors.c.song_key)).all())
    if is_empty(db, space):
        db.execute(delete(spaces).where(spaces.c.name == space))


def is_empty(db: Connection, space: str) -> bool:
    return db.scalar(select(vectors.c.song_key).where(vectors.c.space == space).limit(1)) is None


def count_vectors(db: Connection, space: str) -> int:
    return db.execute(select(func.count()).where(vectors.c.space == space)).scalar_one()


def read_vectors(
    db: Connection, space: Record, part: Part, keys: Collection[int] | None = None
) -> tuple[Keys, Matrix]:
    """The songs, of `keys` or of all, that have this vector in the space: ascending keys, and a row each."""
    found: list[int] = []
    packed = bytearray()
    for page in _pages(db, space.name, part, keys):
        found += [key for key, _ in page]
        packed += b"".join(blob for _, blob in page)
    width = (space.dims if part == "embedding" else len(space.labels or ())) or 0
    return np.array(found, np.int64), np.frombuffer(packed, STORED).reshape(len(found), width)


def _pages(
    db: Connection, space: str, part: Part, keys: Collection[int] | None
) -> Iterator[Sequence[Record]]:
    """In pages, since one long read would keep SQLite from trimming its log."""
    query = select(vectors.c.song_key, vectors.c[part]).order_by(vectors.c.song_key)
    query = query.where(vectors.c.space == space, vectors.c[part].is_not(None))
    if keys is None:
        last = 0
        while page := db.execute(query.where(vectors.c.song_key > last).limit(ROWS_PER_READ)).all():
            yield page
            last = page[-1].song_key
    else:
        for some in sliced(sorted(set(keys)), ROWS_PER_READ):
            yield db.execute(query.where(among(db, vectors.c.song_key, some))).all()


def genre_space(db: Connection) -> Record | None:
    """The space whose labels profiles and lists use. While a model with other labels takes over, it is the
    one that covers the most songs."""
    labelled = [space for space in list_spaces(db) if space.labels]
    if len({tuple(space.labels) for space in labelled}) > 1:
        return max(labelled, key=lambda space: count_vectors(db, space.name))
    return labelled[0] if labelled else None


def read_genres(
    db: Connection, labels: Sequence[str], keys: Collection[int] | None = None
) -> tuple[Keys, Matrix]:
    """Each song's most trusted genre vector over exactly these labels: ascending keys, and a row each."""
    parts = [(np.empty(0, np.int64), np.empty((0, len(labels)), np.float32))]
    parts += [read_vectors(db, s, "genres", keys) for s in list_spaces(db) if s.labels == list(labels)]
    found, first = np.unique(np.concatenate([found for found, _ in parts]), return_index=True)
    return found, np.concatenate([matrix for _, matrix in parts])[first]


def genres_by_song(db: Connection, keys: Collection[int]) -> dict[int, dict[str, float]]:
    """For showing songs: each one's most trusted genre vector, whatever its labels."""
    shown: dict[int, dict[str, float]] = {}
    for space in reversed(list_spaces(db)):
        if space.labels:
            for key, row in zip(*read_vectors(db, space, "genres", keys), strict=True):
                shown[int(key)] = by_label(space.labels, row)
    return shown


def top_genre(genres: Mapping[str, float] | None) -> str | None:
    return max(genres, key=genres.__getitem__) if genres else None


def by_label(labels: Sequence[str], weights: ArrayLike) -> dict[str, float]:
    return dict(zip(labels, np.asarray(weights, np.float64).round(7).tolist(), strict=True))
