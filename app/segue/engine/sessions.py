"""Timed listens, grouped into sittings."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

SESSIONS_BELOW = 50  # listeners; with more, their whole histories say enough
_PAUSE_S = 45 * 60
_LONGEST = 30  # listens; a whole day of music drifts too far to be one sitting


def sessions_of(
    listeners: NDArray[np.integer], songs: NDArray[np.integer], at: NDArray[np.integer], song_count: int
) -> sparse.csr_array:
    """Play counts, sessions x songs, from one entry a listen. `at` is in Unix seconds."""
    order = np.lexsort((songs, at, listeners))
    listeners, songs, at = listeners[order], songs[order], at[order]
    begins = np.ones(len(order), np.bool_)
    begins[1:] = (np.diff(listeners) != 0) | (np.diff(at) > _PAUSE_S)
    position = np.arange(len(order)) - np.flatnonzero(begins)[begins.cumsum() - 1]
    begins |= position % _LONGEST == 0
    entries = np.ones(len(order), np.float32), (begins.cumsum() - 1, songs)
    return sparse.csr_array(entries, shape=(np.count_nonzero(begins), song_count))
