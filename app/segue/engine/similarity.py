"""The weights by which songs count as similar."""

from segue.engine.blend import Blend
from segue.engine.inputs import By, Ints
from segue.engine.settings import SETTINGS
from segue.engine.signals.colistening import CoListening
from segue.engine.signals.popularity import Popularity
from segue.engine.signals.recipes import DISCOVER, NEXT, Recipe
from segue.engine.snapshot import Snapshot

_SETTINGS = SETTINGS.weights
_NEWNESS = DISCOVER.columns.index("newness")
_WEIGHTS = {"both": _SETTINGS.similar, "listeners": _SETTINGS.similar_by_listeners}
_TOGETHER = {by: DISCOVER.weights(weights, from_zero=True) for by, weights in _WEIGHTS.items()}
_FROM_EVERYONE = NEXT.mask(CoListening.columns) | NEXT.taste_columns | NEXT.mask(Popularity.columns)
_APART = {
    by: Blend.of(NEXT.weights((*weights, *_SETTINGS.own_sittings), from_zero=True) * ~_FROM_EVERYONE)
    for by, weights in _WEIGHTS.items()
}


def similarity(snapshot: Snapshot, seeds: Ints, by: By, *, apart: bool) -> tuple[Recipe, Blend]:
    """With `apart`, the only plays that count are the listener's own, and not their housemates'."""
    if apart:
        return NEXT, _APART[by]
    weights = _TOGETHER[by].copy()
    if by == "both":
        weights[_NEWNESS] = _SETTINGS.similar_newness * (
            1 - snapshot.signals.of(Popularity).newness[seeds].mean()
        )
    return DISCOVER, Blend.of(weights)
