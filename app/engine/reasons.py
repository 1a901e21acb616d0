"""Why a song is on the list: the evidence without which its score would fall furthest."""

import numpy as np

from app.engine.blend import Blend, without
from app.engine.inputs import NONE, Floats, Ints
from app.engine.kernels import dot, kernel
from app.engine.snapshot import Model, Snapshot

REASONS = ("listened_together", "sounds_like", "same_artist", "taste_profile", "popular")
LISTENED_TOGETHER, SOUNDS_LIKE, SAME_ARTIST, TASTE_PROFILE, POPULAR = range(5)

_VARIANTS = np.stack(
    [without("co-listening"), without("sound"), without("same artist"), without("taste"), without()]
)[:, None, :]
_SOUNDS_ALIKE = 0.2  # the least cosine that deserves the words
_MATTERS = 0.05  # log-odds


def explain(
    snapshot: Snapshot, blend: Blend, listed: Ints, signals: Floats, songs: Ints, weights: Floats
) -> tuple[Ints, Ints]:
    """Each listed song's index in REASONS, and the song of the history behind it, or NONE."""
    scores = blend.score((signals * _VARIANTS).reshape(-1, signals.shape[1])).reshape(len(_VARIANTS), -1)
    return _choose(snapshot.model, listed, scores, songs, weights, snapshot.song_marks)


@kernel
def _choose(
    model: Model, listed: Ints, scores: Floats, songs: Ints, weights: Floats, marks: Ints
) -> tuple[Ints, Ints]:
    evidence = np.zeros((len(listed), 3), np.float32)
    sources = np.empty((len(listed), 3), np.int32)
    for place, song in enumerate(listed):
        marks[song] = place + 1
    for index, source in enumerate(songs):
        for edge, song in enumerate(model.together[source]):
            if song != NONE and marks[song] != 0:
                place = marks[song] - 1
                strengths = model.together_weights[source, edge]
                strength = weights[index] * (strengths[0] + strengths[1])
                if strength > evidence[place, LISTENED_TOGETHER]:
                    evidence[place, LISTENED_TOGETHER], sources[place, LISTENED_TOGETHER] = strength, source

    reasons, because = np.empty(len(listed), np.int32), np.empty(len(listed), np.int32)
    for place, song in enumerate(listed):
        marks[song] = 0
        artist, sound = model.artists[song], model.sound[song]
        for index, source in enumerate(songs):
            if source == song:
                continue
            if (
                artist != NONE
                and model.artists[source] == artist
                and weights[index] > evidence[place, SAME_ARTIST]
            ):
                evidence[place, SAME_ARTIST], sources[place, SAME_ARTIST] = weights[index], source
            cosine = dot(model.sound, source, sound)
            if cosine > max(evidence[place, SOUNDS_LIKE], _SOUNDS_ALIKE):
                evidence[place, SOUNDS_LIKE], sources[place, SOUNDS_LIKE] = cosine, source

        # A reason that can name a song says more than the listener's taste as a whole.
        score = scores[-1, place]
        reasons[place] = TASTE_PROFILE if score - scores[TASTE_PROFILE, place] > _MATTERS else POPULAR
        because[place] = NONE
        furthest = _MATTERS
        for reason in range(TASTE_PROFILE):
            if evidence[place, reason] > 0 and score - scores[reason, place] > furthest:
                furthest = score - scores[reason, place]
                reasons[place], because[place] = reason, sources[place, reason]
    return reasons, because
