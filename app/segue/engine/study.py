"""The study's scores, by Pearson correlation of genre vectors."""

import numpy as np

from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.orders import UNSCORED, cosines
from segue.engine.snapshot import GenreIndex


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
