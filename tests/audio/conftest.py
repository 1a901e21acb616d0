import numpy as np
import pytest

from benchmarks import songs
from segue.audio.model import GenreModel
from segue.audio.synthetic import synthetic_clip


@pytest.fixture(scope="session")
def model():
    return GenreModel(device="cpu")


@pytest.fixture(scope="session")
def music(tmp_path_factory):
    """Six seconds of mono at 44.1 kHz."""
    path = tmp_path_factory.mktemp("music") / "music.wav"
    path.write_bytes(synthetic_clip(1, 0))
    return songs.load(path) * np.float32(0.6)
