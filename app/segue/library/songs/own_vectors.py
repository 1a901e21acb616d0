"""The embeddings and genres that users give with their songs."""

import uuid
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sqlalchemy import Connection

from segue.audio.model import read_model_info
from segue.core.errors import Invalid
from segue.core.settings import get_settings
from segue.core.values import MAX_DIMS
from segue.db.tables import Record
from segue.library.songs.vectors import (
    Part,
    add_space,
    drop_vectors,
    is_empty,
    list_spaces,
    pack,
    save_vectors,
)

# Squares and their sums must stay within float32.
MAX_MAGNITUDE = 1e15


def imported_embedding_space(db: Connection) -> Record | None:
    return next((space for space in list_spaces(db) if space.imported and space.dims), None)


class OwnVectors:
    """Checks the vectors of a batch of songs, then stores them."""

    def __init__(self, db: Connection) -> None:
        self._db = db
        self._space = imported_embedding_space(db)
        self._dims: int | None = self._space.dims if self._space else None
        self._blobs: dict[Part, dict[str, bytes | None]] = {"embedding": {}, "genres": {}}

    @cached_property
    def _labels(self) -> list[str]:
        return list(read_model_info(get_settings().model).labels)

    def take(self, song: Mapping[str, Any]) -> None:
        """Raises `Invalid`, and takes nothing, if either vector is unusable."""
        taken: dict[Part, bytes | None] = {}
        if "genres" in song:
            taken["genres"] = pack_genres(song["genres"], self._labels) if song["genres"] else None
        if "embedding" in song:
            given = song["embedding"]
            taken["embedding"] = None if given is None else self._pack_embedding(given)
        for part, blob in taken.items():
            self._blobs[part][song["id"]] = blob

    def save(self, keys: Mapping[str, int]) -> None:
        embeddings, genres = (
            {keys[id_]: blob for id_, blob in part.items()} for part in self._blobs.values()
        )
        if embeddings and self._dims:
            # A new name for each set, so that a snapshot never mistakes it for the set before.
            name = self._space.name if self._space else f"imported-{uuid.uuid4().hex[:8]}"
            add_space(self._db, name, labels=None, dims=self._dims, imported=True)
            self._store(name, "embedding", embeddings)
        if genres:
            name = f"imported-genres-{uuid.uuid5(uuid.NAMESPACE_OID, repr(self._labels)).hex[:8]}"
            for space in list_spaces(self._db):
                if space.imported and space.labels and space.name != name:
                    drop_vectors(self._db, space.name, genres)
            add_space(self._db, name, labels=self._labels, dims=None, imported=True)
            self._store(name, "genres", genres)

    def _store(self, space: str, part: Part, blobs: Mapping[int, bytes | None]) -> None:
        save_vectors(self._db, space, part, blobs)
        if is_empty(self._db, space):
            drop_vectors(self._db, space)

    def _pack_embedding(self, embedding: ArrayLike) -> bytes:
        vector = np.asarray(embedding, np.float64)
        if not 1 <= len(vector) <= MAX_DIMS:
            raise Invalid(f"The embedding has {len(vector)} numbers; it may have 1 to {MAX_DIMS}.")
        if not np.abs(vector).max() <= MAX_MAGNITUDE:
            raise Invalid(f"The embedding holds NaN, infinity or a number beyond {MAX_MAGNITUDE:g}.")
        self._dims = self._dims or len(vector)
        if len(vector) != self._dims:
            raise Invalid(
                f"The embedding has {len(vector)} numbers, but the catalogue's others have {self._dims}. "
                "To change to another kind of embedding, first DELETE /embeddings."
            )
        return pack(vector)


def pack_genres(genres: Mapping[str, float], labels: Sequence[str]) -> bytes:
    places = {label.casefold(): place for place, label in enumerate(labels)}
    weights = [0.0] * len(labels)
    for genre, weight in genres.items():
        if genre.casefold() not in places:
            raise Invalid(
                f"The model has no genre {genre!r}; it has {', '.join(labels)}. Put other genres in `tags`."
            )
        if not 0 <= weight <= MAX_MAGNITUDE:
            raise Invalid(f"The weight of {genre!r} must be a finite number, 0 or more.")
        weights[places[genre.casefold()]] += weight
    if not (total := sum(weights)):
        raise Invalid("Every genre weight is 0. Leave `genres` out where they are unknown.")
    # Weights that already sum to 1 are stored as given, so that an export imports to the same bytes.
    divisor = 1 if abs(total - 1) < 1e-4 else total
    return pack([weight / divisor for weight in weights])
