"""Analysing audio with a genre network and the trait heads. Heavy libraries load on first use."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from more_itertools import chunked

from segue.audio.constants import FRONT_END, SHIPPED_HEADS, SHIPPED_MODEL
from segue.audio.errors import AudioError, ModelError
from segue.audio.runtime import CPU, CUDA_FRAGMENTS, INPUT, OUTPUTS, open_cuda_session, open_session

if TYPE_CHECKING:
    from segue.audio.decoder import Source
    from segue.audio.features import Floats
    from segue.audio.hearing import Decoded, Decoders
    from segue.audio.traits import Traits


METADATA_KEY = "segue"

_CUDA_SONGS = 16


@dataclass(frozen=True)
class ModelInfo:
    name: str  # Ends in a hash of the file, so it changes with the weights.
    labels: tuple[str, ...]
    dims: int  # of the embedding


@dataclass(frozen=True)
class Analysis:
    genres: Floats  # Probabilities, in the order of the model's labels.
    embedding: Floats
    duration_s: float
    traits: Traits


def read_model_info(path: Path | None = None) -> ModelInfo:
    """Describe a model file, or the shipped model for None."""
    path = path or SHIPPED_MODEL
    try:
        return _read_info(path, path.stat().st_mtime_ns)
    except OSError as error:
        raise ModelError(f"the model {path} cannot be read: {error.strerror}") from error


def analyser_name(path: Path | None = None) -> str:
    """Names a model file and the trait heads together, so it changes whenever an analysis would."""
    return f"{read_model_info(path).name}+{_heads_digest()}"


@cache
def _heads_digest() -> str:
    return hashlib.sha256(SHIPPED_HEADS.read_bytes()).hexdigest()[:8]


@lru_cache(maxsize=8)
def _read_info(path: Path, _modified: int) -> ModelInfo:
    digest = hashlib.sha256(path.read_bytes()).hexdigest()
    session = open_session(path, CPU, optimise=False)
    try:
        metadata = json.loads(session.get_modelmeta().custom_metadata_map[METADATA_KEY])
        info = ModelInfo(f"{metadata['network']}-{digest[:8]}", tuple(metadata["labels"]), metadata["dims"])
        front_end = metadata["front_end"]
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(f"the model {path} was not exported by segue-train: it has no labels") from error
    if front_end != FRONT_END:
        raise ModelError(f"the model {path} expects the front end {front_end}, and Segue's is {FRONT_END}")
    return info


class GenreModel:
    """A loaded network. Make one per process, after any fork. `device` is "auto", "cpu" or "cuda"."""

    def __init__(self, path: Path | None = None, device: str = "auto") -> None:
        if device not in ("auto", "cpu", "cuda"):
            raise ModelError(f"unknown device {device!r}: choose auto, cpu or cuda")
        path = path or SHIPPED_MODEL
        self.info = read_model_info(path)
        if device != "cpu":
            try:
                self._session, self.device = open_cuda_session(path), "cuda"
                return
            except ModelError:
                if device == "cuda":
                    raise
        self._session, self.device = open_session(path, CPU), "cpu"

    def analyse(self, source: Source) -> Analysis:
        """Analyse a path or a seekable binary file. Raises `AudioError`, which may be `Silence`."""
        from segue.audio.hearing import hear

        if isinstance(heard := hear(source), AudioError):
            raise heard
        return self._summarise([heard])[0]

    def analyse_many(self, sources: Iterable[Source]) -> Iterator[Analysis | AudioError]:
        """One result per source, in order. On CUDA sources are read ahead, so they must stay open."""
        from segue.audio.hearing import hear

        heard: Iterator[Decoded | AudioError] = map(hear, sources)
        size = 1
        if self.device == "cuda":
            heard, size = self._decoders.hear_ahead(sources, ahead=3 * _CUDA_SONGS), _CUDA_SONGS
        for batch in chunked(heard, size):
            analyses = iter(self._summarise([song for song in batch if not isinstance(song, AudioError)]))
            yield from (song if isinstance(song, AudioError) else next(analyses) for song in batch)

    @cached_property
    def _decoders(self) -> Decoders:
        from segue.audio.hearing import Decoders

        return Decoders()

    @cached_property
    def _shipped(self) -> GenreModel:
        """The heads read the shipped network's embeddings, so it runs beside a user's own."""
        return self if self.info == read_model_info() else GenreModel(device=self.device)

    def run(self, spectrograms: Floats) -> tuple[Floats, Floats]:
        """Logits and embeddings, a row for each of (fragments, frames, bands) from `log_mel`."""
        count = len(spectrograms)
        if self.device == "cuda":
            spectrograms = np.pad(spectrograms, ((0, -count % CUDA_FRAGMENTS), (0, 0), (0, 0)))
        logits, embeddings = self._session.run(OUTPUTS, {INPUT: spectrograms})
        return logits[:count], embeddings[:count]

    def _summarise(self, songs: Sequence[Decoded]) -> list[Analysis]:
        from segue.audio.traits import shipped_heads

        if not songs:
            return []
        spectrograms = np.concatenate([song.spectrograms for song in songs])
        logits, embeddings = self.run(spectrograms)
        if not (np.isfinite(logits).all() and np.isfinite(embeddings).all()):
            raise ModelError(f"the model {self.info.name} gives values that are not finite numbers")
        for_heads = embeddings if self._shipped is self else self._shipped.run(spectrograms)[1]
        analyses, end = [], 0
        for song in songs:
            start, end = end, end + len(song.spectrograms)
            genres = softmax(logits[start:end].mean(axis=0))
            traits = shipped_heads().hear(song.spectrograms, for_heads[start:end])
            analyses.append(Analysis(genres, embeddings[start:end].mean(axis=0), song.duration_s, traits))
        return analyses


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    probabilities: Floats = odds / odds.sum(axis=-1, keepdims=True)
    return probabilities
