"""Why a song is on the list: the evidence without which its score would fall furthest."""

from functools import cache
from typing import get_args

import numpy as np

from segue.engine.blend import Blend
from segue.engine.inputs import NONE, Floats, Ints, Reason
from segue.engine.kernels import kernel
from segue.engine.settings import SETTINGS
from segue.engine.shortlists import Shortlists
from segue.engine.signals.recipes import AGAIN, Recipe

REASONS: tuple[Reason, ...] = get_args(Reason)
CODES = {reason: code for code, reason in enumerate(REASONS)}
_POPULAR, _TASTE_PROFILE = CODES["popular"], CODES["taste_profile"]
_MATTERS = SETTINGS.rerank.reason_matters


@cache
def _variants(recipe: Recipe, reasons: tuple[Reason | None, ...]) -> tuple[dict[Reason, int], Floats]:
    """Factors for rows of signals. They silence each reason in turn, then the whole taste, then nothing."""
    silenced = {reason: recipe.reason_columns[reason] for reason in reasons if reason}
    # Tastes are learned from co-listening, and would stand in for it.
    silenced["listened_together"] = recipe.reason_columns["listened_together"] | recipe.taste_columns
    masks = np.array([*silenced.values(), recipe.taste_columns, np.zeros_like(recipe.taste_columns)])
    return {reason: row for row, reason in enumerate(silenced)}, (~masks[:, None, :]).astype(np.float32)


def explain(shortlists: Shortlists, blend: Blend, listed: Ints, signals: Floats) -> tuple[Ints, Ints]:
    """Each listed song's index in REASONS, and the song of the taste behind it, or NONE."""
    if shortlists.recipe is AGAIN:
        return np.full(len(listed), CODES["played_before"], np.int32), listed
    rows, variants = _variants(shortlists.recipe, tuple(each[0].reason for each in shortlists.reached))
    silenced = np.ascontiguousarray(signals.T) * variants
    scores = blend.score(silenced.reshape(-1, len(signals))).reshape(len(variants), -1)
    gains, reasons, because = _unnamed(scores, rows["listened_together"])
    for signal, _, reach in shortlists.reached:
        if signal.reason and signal.names_songs and len(shortlists.taste.songs):
            row = rows[signal.reason]
            sources = signal.sources(shortlists.taste, reach, listed, gains[row], shortlists.marks)
            _prefer(gains, row, sources, CODES[signal.reason], reasons, because)
    return reasons, because


@kernel
def _unnamed(scores: Floats, together: int) -> tuple[Floats, Ints, Ints]:
    """How far each reason matters beyond the least that counts, and the reasons that name no song."""
    gains = np.zeros((len(scores) - 2, scores.shape[1]), np.float32)
    reasons, because = np.zeros(scores.shape[1], np.int32), np.zeros(scores.shape[1], np.int32)
    for place in range(len(reasons)):
        for row in range(len(gains)):
            gains[row, place] = scores[-1, place] - scores[row, place] - _MATTERS
        taste = scores[-1, place] - scores[-2, place]
        gains[together, place] -= max(taste, 0) / 2  # tastes come from artists, sound and tags too
        reasons[place] = _TASTE_PROFILE if taste > _MATTERS else _POPULAR
        because[place] = NONE
    return gains, reasons, because


@kernel
def _prefer(gains: Floats, row: int, sources: Ints, reason: int, reasons: Ints, because: Ints) -> None:
    """Take this reason where it names a song and beats the others so far. It then sets the mark to beat."""
    for place in range(len(reasons)):
        gain = gains[row, place]
        if gain > 0 and sources[place] != NONE:
            reasons[place], because[place] = reason, sources[place]
            for other in range(len(gains)):
                gains[other, place] -= gain
