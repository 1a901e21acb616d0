"""All that the heads learn from in one recording, computed once and kept in the work folder."""

import hashlib
import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from segue.audio.errors import AudioError
from segue.audio.features import Floats, log_mel
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel
from segue.audio.rhythm import loudness
from segue.audio.traits import speech_measures
from segue_training.cache import MAX_FRAGMENTS
from segue_training.traits.sounds import through_mp3, worn
from segue_training.traits.tagger import Tagger

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Excerpt:
    """Each array has a row for each fragment."""

    decibels: Floats
    tags: Floats  # musicnn's logits.
    embeddings: Floats
    mp3_embeddings: Floats
    speech_measures: Floats  # (fragments, versions, measures): as it is, as an MP3, and worn.


class ExcerptCache:
    def __init__(self, work: Path) -> None:
        self.network = GenreModel(device="cpu")
        self._tagger = Tagger(work / "pretrained")
        self._folder = work / "excerpts" / self.network.info.name
        self._folder.mkdir(parents=True, exist_ok=True)

    def read(self, paths: Iterable[Path], *, wear: int) -> Iterator[tuple[Path, Excerpt]]:
        """Files that cannot be decoded are logged and left out."""
        for path in paths:
            try:
                yield path, self.excerpt(read_fragments(path, limit=MAX_FRAGMENTS).samples, wear=wear)
            except AudioError as error:
                log.warning("Leaving out %s: %s", path, error)

    def excerpt(self, fragments: Floats, *, wear: int) -> Excerpt:
        """`wear` is how many worn versions to make."""
        digest = hashlib.sha256(fragments.tobytes()).hexdigest()
        if not (file := self._folder / f"{digest}-{wear}.npz").exists():
            fragments, random = fragments / np.abs(fragments).max(), np.random.default_rng(int(digest, 16))
            versions = [fragments, through_mp3(fragments), *(worn(fragments, random) for _ in range(wear))]
            pictures = [log_mel(version) for version in versions]
            embeddings = [self.network.run(picture)[1] for picture in pictures]
            measures = [speech_measures(loudness(p), e) for p, e in zip(pictures, embeddings, strict=True)]
            arrays = self._tagger(fragments), *embeddings[:2], np.stack(measures, axis=1)
            np.savez(partial := file.with_suffix(".partial.npz"), pictures[0].astype(np.float16), *arrays)
            partial.replace(file)
        with np.load(file) as stored:
            return Excerpt(*stored.values())
