"""Songs that have more listeners of late than they usually do."""

import numpy as np

from segue.engine.inputs import Floats, Ints, Longs
from segue.engine.settings import SETTINGS
from segue.engine.signals.popularity import Popularity
from segue.engine.snapshot import Snapshot


def trending_scores(snapshot: Snapshot, songs: Ints, at: Longs) -> Floats | None:
    """Each recording's recent listeners beyond those that its share of all listeners would give it.

    `songs` and `at` have an entry for each listener's last play of a song since the snapshot was built.
    The excess is in standard deviations. None means that no play has a time.
    """
    popularity, half_life = snapshot.signals.of(Popularity), SETTINGS.trending_half_life_s
    now, rows = max(popularity.recent_at, at.max(initial=0)), snapshot.songs.recordings[songs]
    recent = popularity.recent * np.exp2((popularity.recent_at - now) / half_life)
    recent += np.bincount(rows, np.exp2((at - now) / half_life), len(recent))
    if not recent.any():
        return None
    usual = snapshot.songs.audience + np.bincount(rows, minlength=len(recent))
    expected = usual * (recent.sum() / usual.sum())
    excess = (recent - expected) / np.sqrt(expected + 1)
    # Where nothing is rising, songs that are still being played come before those that never were.
    return np.asarray(np.where(excess > 0, excess, -1 / (1 + recent + 1e-3 * np.log1p(usual))), np.float32)
