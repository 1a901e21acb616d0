"""Why a song is on the list: the evidence without which its score would fall furthest."""

import numpy as np

from segue.engine.blend import Blend, without
from segue.engine.inputs import NONE, Floats, Ints
from segue.engine.kernels import dot, kernel
from segue.engine.snapshot import Model, Snapshot

REASONS = ("listened_together", "sounds_like", "same_artist", "taste_profile", "popular")
LISTENED_TOGETHER, SOUNDS_LIKE, SAME_ARTIST, TASTE_PROFILE, POPULAR = range(5)

_VARIANTS = np.stack(
    [without("co-listening", "taste"), without("sound"), without("same artist"), without("taste"), without()]
)[:, None, :]
_SOUNDS_ALIKE = np.float32(0.2)  # the least cosine that deserves the words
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
    together, strengths, sounds, artists = model.together, model.together_weights, model.sound, model.artists
    evidence, sources = np.zeros(len(listed) + 1, np.float32), np.zeros(len(listed) + 1, np.int32)
    for place in range(len(listed)):
        marks[listed[place]] = place + 1
    for index in range(len(songs)):
        source = np.uint32(songs[index])
        for edge in range(together.shape[1]):
            if together[source, edge] == NONE:
                break
            mark = marks[np.uint32(together[source, edge])]
            if mark:
                strength = weights[index] * (strengths[source, edge, 0] + strengths[source, edge, 1])
                if strength > evidence[mark]:
                    evidence[mark], sources[mark] = strength, source

    reasons, because = np.zeros(len(listed), np.int32), np.zeros(len(listed), np.int32)
    for place in range(len(listed)):
        song, score = listed[place], scores[-1, place]
        marks[song] = 0
        # A reason that can name a song says more than the listener's taste as a whole.
        reasons[place] = TASTE_PROFILE if score - scores[TASTE_PROFILE, place] > _MATTERS else POPULAR
        because[place], lowest = NONE, score - _MATTERS
        if evidence[place + 1] > 0 and scores[LISTENED_TOGETHER, place] < lowest:
            reasons[place], because[place] = LISTENED_TOGETHER, sources[place + 1]
            lowest = scores[LISTENED_TOGETHER, place]
        if artists[song] != NONE and scores[SAME_ARTIST, place] < lowest:
            heaviest = 0.0
            for index in range(len(songs)):
                if (
                    artists[songs[index]] == artists[song]
                    and songs[index] != song
                    and weights[index] > heaviest
                ):
                    reasons[place], because[place] = SAME_ARTIST, songs[index]
                    heaviest, lowest = weights[index], scores[SAME_ARTIST, place]
        if scores[SOUNDS_LIKE, place] < lowest:
            nearest, sound = _SOUNDS_ALIKE, sounds[song]
            for source in songs:
                cosine = dot(sounds, source, sound)
                if source != song and cosine > nearest:
                    reasons[place], because[place], nearest = SOUNDS_LIKE, source, cosine
    return reasons, because
