"""The mood words, in terms of musicnn's tags."""

import numpy as np
from scipy.special import expit

from segue.audio.features import Floats
from segue_training.traits.tagger import TAGS

# A word applies where the chances of its tags add up to this. Listeners seldom bother with some tags, so
# musicnn's chances for those are always small.
MOODS = {
    "mellow": (0.09, ("mellow", "chill", "chillout", "beautiful", "easy listening")),
    "party": (0.009, ("party",)),
    "heavy": (0.06, ("heavy metal", "hard rock")),
    "acoustic": (0.03, ("acoustic",)),
    "instrumental": (0.07, ("instrumental",)),
    "female vocals": (0.13, ("female vocalists", "female vocalist")),
    "electronic": (0.17, ("electronic", "electronica", "electro")),
    "dance": (0.06, ("dance",)),
    "folk": (0.09, ("folk",)),
    "soul": (0.15, ("soul",)),
    "funk": (0.09, ("funk",)),
}


def mood_logits(tags: Floats) -> Floats:
    """musicnn's logits, (rows, tags), to (rows, words), above 0 where a word applies."""
    chances = expit(tags)
    ratios = [chances[:, list(map(TAGS.index, names))].sum(axis=1) / least for least, names in MOODS.values()]
    logits: Floats = np.log(np.column_stack(ratios))
    return logits
