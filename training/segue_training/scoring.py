"""Score a model file on labelled clips, through the decoder and runtime that serve it."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest

from segue.audio.errors import AudioError
from segue.audio.features import Floats, log_mel
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel, softmax
from segue.core.errors import Invalid
from segue_training.cache import MAX_FRAGMENTS
from segue_training.clips import Clip
from segue_training.metrics import calibration_error, confusion


def report(model: GenreModel, clips: Sequence[Clip], *, fragment: int | None = None) -> str:
    """Markdown: accuracy with its interval, calibration, and the confusion matrix."""
    labels = model.info.labels
    if unknown := sorted({clip.label for clip in clips} - set(labels)):
        raise Invalid(f"the model has no label {unknown[0]!r}; it knows {', '.join(labels)}")
    probabilities = np.array([_probabilities(model, clip, fragment) for clip in clips])
    targets = np.array([labels.index(clip.label) for clip in clips])
    matrix = confusion(probabilities.argmax(axis=1), targets, len(labels))
    hits = int(matrix.trace())
    low, high = binomtest(hits, len(clips)).proportion_ci(method="wilson")
    table = [["true \\ guessed", *labels], ["---"] * (len(labels) + 1)]
    table += [[label, *map(str, row)] for label, row in zip(labels, matrix, strict=True)]
    lines = [
        f"Model: {model.info.name}",
        f"Accuracy: {hits / len(clips):.1%} ({hits} of {len(clips)}; 95% interval {low:.1%} to {high:.1%})",
        f"Expected calibration error: {calibration_error(probabilities, targets):.3f}",
        "",
        *(f"| {' | '.join(row)} |" for row in table),
    ]
    return "\n".join(lines)


def _probabilities(model: GenreModel, clip: Clip, fragment: int | None) -> Floats:
    try:
        if fragment is None:
            return model.analyse(clip.path).genres
        samples = read_fragments(clip.path, limit=MAX_FRAGMENTS).samples
    except AudioError as error:
        raise Invalid(f"{clip.path}: {error}") from error
    logits, _ = model.run(log_mel(samples[[fragment % len(samples)]]))
    return softmax(logits[0])
