"""The study's scores, by Pearson correlation of genre vectors."""

from typing import NamedTuple

import numpy as np

from segue.engine.arrays import padded
from segue.engine.inputs import NONE, Floats, Ints, Mask
from segue.engine.nearest import nearest
from segue.engine.relinking import replace_vectors
from segue.engine.settings import SETTINGS
from segue.engine.vectors import UNSCORED, cosines, pearson_form


class GenreIndex(NamedTuple):
    """What the study's strategies rank by."""

    vectors: Floats  # (songs, labels) centred unit vectors, so that a dot product is Pearson's r
    known: Mask  # (songs,)
    alike: Ints  # (songs, 30)
    alike_weights: Floats

    @classmethod
    def of(cls, genres: Floats) -> "GenreIndex":
        vectors = pearson_form(genres)
        neighbours = nearest(vectors, SETTINGS.content.study_neighbours, above=UNSCORED)
        return cls(vectors, np.asarray(genres.any(axis=1)), *neighbours)

    def grown(self, songs: int) -> "GenreIndex":
        blanks = 0, 0, NONE, 0
        return GenreIndex(*(padded(array, songs, blank) for array, blank in zip(self, blanks, strict=True)))

    def updated(self, rows: Ints, genres: Floats) -> "GenreIndex":
        vectors = (
            self.vectors
            if self.vectors.shape[1]
            else np.zeros((len(self.known), genres.shape[1]), np.float32)
        )
        self.known[rows] = genres.any(axis=1)
        replace_vectors(vectors, self.alike, self.alike_weights, rows, pearson_form(genres), UNSCORED)
        return self._replace(vectors=vectors)


def profile_scores(genres: GenreIndex, profile: Floats) -> Floats:
    """Every song's correlation with a profile in Pearson form."""
    return np.where(genres.known, cosines(genres.vectors, profile), np.float32(UNSCORED))


def content_scores(genres: GenreIndex, liked: Ints) -> tuple[Floats, Ints]:
    """Sum the liked songs' lists of neighbours, each scaled so that its best is 1.

    Also gives, for every song, the liked one that added most to it, or NONE.
    """
    liked = liked[genres.alike_weights[liked, 0] > 0]
    neighbours, weights = genres.alike[liked], genres.alike_weights[liked]
    listed = neighbours != NONE
    songs, shares = neighbours[listed], (weights / weights[:, :1])[listed]
    scores = np.bincount(songs, shares, minlength=len(genres.known)).astype(np.float32)
    best = np.zeros(len(scores), np.float32)
    np.maximum.at(best, songs, shares)
    leading = (shares == best[songs]) & (shares > 0)
    because = np.full(len(scores), NONE, np.int32)
    because[songs[leading]] = np.repeat(liked, listed.sum(axis=1))[leading]
    return scores, because
