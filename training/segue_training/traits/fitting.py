"""From recordings to the file of heads."""

import logging
import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import torch

from segue.core.errors import Invalid
from segue_training.clips import Clip
from segue_training.traits.excerpts import ExcerptCache
from segue_training.traits.heads import fit_moods, fit_speech, fit_tempo
from segue_training.traits.moods import MOODS
from segue_training.traits.sounds import generated

log = logging.getLogger(__name__)

_GENERATED = 0.2  # Generated sounds with a beat, and as many without, for each clip.


def fit_traits(
    clips: Sequence[Clip],
    out: Path,
    *,
    tempi: Mapping[Path, float],
    speech: Sequence[Path],
    music: Sequence[Path],
    work: Path,
    seed: int,
    effort: float,
) -> None:
    """Fit on the `train` and `valid` clips, and on the files of `speech` and of more `music`."""
    random, cache = np.random.default_rng(seed), ExcerptCache(work)
    torch.manual_seed(seed)
    usable = [clip.path for clip in clips if clip.split in ("train", "valid")]
    songs = dict(cache.read([*usable, *music], wear=1))
    talks = [talk for _, talk in cache.read(speech, wear=6)]
    timed = [(song.decibels, bpm) for path, song in songs.items() if (bpm := tempi.get(path.resolve()))]
    if not (talks and timed):
        raise Invalid("the heads need playable speech, and playable clips that have a tempo")
    log.info("Fitting on %d songs, %d with a tempo, and %d readings", len(songs), len(timed), len(talks))

    count = math.ceil(_GENERATED * len(timed))
    bpms = [*random.uniform(60, 180, count).tolist(), *[None] * count]
    tones = [(cache.excerpt(generated(random, bpm), wear=1), bpm) for bpm in bpms]
    rhythms = [*timed, *((tone.decibels, bpm) for tone, bpm in tones), *((t.decibels, None) for t in talks)]
    heads = {
        "tempo": fit_tempo(rhythms, random, effort),
        "speech": fit_speech(talks, [*songs.values(), *(tone for tone, _ in tones)], effort),
        "mood": fit_moods(list(songs.values())),
    }
    arrays = {"moods": np.array(list(MOODS)), "network": np.array(cache.network.info.name)}
    for head, layers in heads.items():
        for index, (weight, bias) in enumerate(layers):
            arrays |= {f"{head}.{index}.weight": weight, f"{head}.{index}.bias": bias}
    if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
        raise Invalid("training diverged: the heads have weights that are not finite numbers")
    with out.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)
