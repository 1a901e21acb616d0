import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from segue.audio.features import log_mel
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel
from segue.audio.traits import Heads
from segue.core.errors import Invalid
from segue_training.cli import cli
from segue_training.clips import read_tempi
from segue_training.traits import excerpts
from segue_training.traits.tagger import TAGS
from tests.audio.sounds import babble, wav

TIME = np.arange(6 * 22_050) / 22_050


def metronome(bpm, hertz):
    return wav(0.5 * np.sin(2 * np.pi * hertz * TIME) * np.exp(-30 * (TIME % (60 / bpm))))


def party_if_high(fragments):
    """Stands in for musicnn, which needs a download."""
    logits = np.full((len(fragments), len(TAGS)), -9, np.float32)
    logits[:, TAGS.index("party" if log_mel(fragments).mean(axis=(0, 1)).argmax() > 30 else "acoustic")] = 0
    return logits


def test_the_heads_learn_from_a_users_recordings_but_no_test_clip(tmp_path, monkeypatch):
    torch.set_num_threads(1)
    monkeypatch.setattr(excerpts, "Tagger", lambda folder: party_if_high)
    monkeypatch.chdir(tmp_path)
    tempi = {f"{bpm}.wav": bpm for bpm in range(80, 140, 10)}
    for index, (name, bpm) in enumerate(tempi.items()):
        (tmp_path / name).write_bytes(metronome(bpm, (300, 2000)[index % 2]))
    (tmp_path / "tempo.csv").write_text("path,bpm\n" + "".join(f"{n},{bpm}\n" for n, bpm in tempi.items()))
    rows = [f"{name},beeps,{'test' if name == '80.wav' else 'train'}\n" for name in tempi]
    (tmp_path / "clips.csv").write_text("path,label,split\n" + "".join(rows))
    (tmp_path / "talks").mkdir()
    talk = babble(12)
    (tmp_path / "talks" / "talk.wav").write_bytes(wav(talk[: len(TIME)]))
    command = "traits clips.csv --tempi tempo.csv --speech talks --effort 0.06"
    CliRunner().invoke(cli, command.split(), catch_exceptions=False)
    # Five clips, a reading, and a generated sound with a beat and without.
    assert len(list(tmp_path.glob("segue-work/excerpts/*/*"))) == 8

    network, heads = GenreModel(device="cpu"), Heads(np.load(tmp_path / "traits.npz"))

    def hear(content):
        (tmp_path / "new.wav").write_bytes(content)
        spectrograms = log_mel(read_fragments(tmp_path / "new.wav").samples)
        return heads.hear(spectrograms, network.run(spectrograms)[1])

    high, low = hear(metronome(105, 2000)), hear(metronome(115, 300))
    assert (high.bpm, low.bpm) == pytest.approx((105, 115), rel=0.04)
    assert high.moods["party"] > low.moods.get("party", 0)
    assert hear(wav(talk[len(TIME) :])).kind == "speech"


@pytest.mark.parametrize("bpm", ["fast", "", "-3", "nan"])
def test_a_tempo_that_is_no_number_names_its_line(tmp_path, bpm):
    (tmp_path / "tempo.csv").write_text(f"path,bpm\na.wav,120\nb.wav,{bpm}\n")
    with pytest.raises(Invalid, match="line 3"):
        read_tempi(tmp_path / "tempo.csv")
