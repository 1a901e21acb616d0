import pytest
import torch

from segue.audio.synthetic import synthetic_clip

LABELS = {"calm": 0, "füzz": 1}


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """Five short clips of each of two labels, among the litter that music folders hold."""
    torch.set_num_threads(1)
    root = tmp_path_factory.mktemp("clips")
    for label, style in LABELS.items():
        (root / label / "album").mkdir(parents=True)
        (root / label / ".DS_Store").write_text("")
        for seed in range(5):
            (root / label / "album" / f"{seed}.wav").write_bytes(synthetic_clip(style, seed, 3))
    (root / "calm" / "cover.jpg").write_text("a picture")
    (root / "notes.txt").write_text("notes")
    return root
