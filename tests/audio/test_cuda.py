"""The network on a real GPU. See docs/gpu.md."""

import numpy as np
import pytest

from segue.audio.errors import AudioError
from segue.audio.model import GenreModel
from segue.audio.runtime import import_runtime
from segue.audio.synthetic import synthetic_clip

pytestmark = pytest.mark.skipif(
    "CUDAExecutionProvider" not in import_runtime().get_available_providers(),
    reason="needs onnxruntime-gpu and a GPU",
)


def test_auto_chooses_cuda():
    assert GenreModel().device == "cuda"


def test_batches_on_cuda_agree_with_the_cpu(tmp_path):
    paths = [tmp_path / f"{seed}.wav" for seed in range(70)]
    for seed, path in enumerate(paths):
        path.write_bytes(b"not audio" if seed == 17 else synthetic_clip(seed, seed, seconds=1 + seed % 20))
    on_gpu = GenreModel(device="cuda").analyse_many(paths)
    on_cpu = GenreModel(device="cpu").analyse_many(paths)
    for index, (ours, reference) in enumerate(zip(on_gpu, on_cpu, strict=True)):
        if index == 17:
            assert isinstance(ours, AudioError)
            continue
        assert ours.duration_s == reference.duration_s
        assert (ours.traits.kind, ours.traits.bpm) == (reference.traits.kind, reference.traits.bpm)
        assert ours.traits.energy == reference.traits.energy
        assert max(ours.traits.moods.values()) == pytest.approx(
            max(reference.traits.moods.values()), abs=0.05
        )
        # The CPU rounds every activation to 8 bits, and CUDA does not.
        np.testing.assert_allclose(ours.genres, reference.genres, atol=0.05)
        assert np.corrcoef(ours.embedding, reference.embedding)[0, 1] > 0.99
