import io

import numpy as np
import onnx
import pytest

from benchmarks import songs
from segue.audio.constants import SAMPLE_RATE, SHIPPED_HEADS, SHIPPED_MODEL
from segue.audio.errors import Silence
from segue.audio.model import GenreModel, analyser_name
from segue.audio.synthetic import STYLES, synthetic_clip
from segue.audio.traits import shipped_heads
from tests.audio.sounds import babble, wav

TIME = np.arange(20 * SAMPLE_RATE) / SAMPLE_RATE


def hear(model, samples):
    return model.analyse(io.BytesIO(wav(samples))).traits


def beeps(starts):
    since = TIME - np.append(-9, starts)[np.searchsorted(starts, TIME)]
    return 0.5 * np.sin(2 * np.pi * 880 * TIME) * np.exp(-40 * since)


def test_the_heads_belong_to_the_shipped_network_and_both_are_small(model):
    assert shipped_heads().arrays["network"] == model.info.name
    assert SHIPPED_MODEL.stat().st_size + SHIPPED_HEADS.stat().st_size < 12e6


@pytest.mark.parametrize("bpm", [64, 90, 128, 170])
def test_a_metronome_gives_its_tempo(model, bpm):
    assert hear(model, beeps(np.arange(0, 20, 60 / bpm))).bpm == pytest.approx(bpm, rel=0.01)


@pytest.mark.parametrize(
    "samples",
    [
        0.3 * np.sin(2 * np.pi * 440 * TIME),
        sum(np.sin(2 * np.pi * hertz * TIME) for hertz in (220, 277, 330)) * (2 + np.sin(TIME)) / 10,
        np.random.default_rng(0).normal(0, 0.1, len(TIME)),
        beeps(np.sort(np.random.default_rng(0).uniform(0, 20, 50))),
    ],
    ids=["tone", "chord", "loud noise", "random beeps"],
)
def test_a_sound_with_no_steady_beat_is_music_without_a_tempo(model, samples):
    traits = hear(model, samples)
    assert (traits.kind, traits.bpm) == ("music", None)


def test_generated_music_is_music_and_thrash_has_more_energy_than_strings(model):
    clips = {
        (style, seed): synthetic_clip(style, seed, 1 + 2 * seed) for style in range(6) for seed in range(4)
    }
    traits = {name: model.analyse(io.BytesIO(clip)).traits for name, clip in clips.items()}
    assert {each.kind for each in traits.values()} == {"music"}
    strings, thrash = (traits[STYLES.index(name), 3] for name in ("strings", "thrash"))
    assert 0 <= strings.energy < thrash.energy - 0.3 <= 0.7
    for each in traits.values():
        weights = list(each.moods.values())
        assert weights == sorted(weights, reverse=True)
        assert weights and all(weight >= 0.5 for weight in weights[1:])


def test_speech_has_no_tempo_energy_or_moods(model):
    traits = hear(model, babble(12))
    assert (traits.kind, traits.bpm, traits.energy, traits.moods) == ("speech", None, None, {})


def test_volume_and_codec_change_nothing(model, tmp_path):
    (tmp_path / "song.wav").write_bytes(synthetic_clip(2, 1, 12))
    stereo = songs.widen(0.6 * songs.load(tmp_path / "song.wav"))
    files = [("a.flac", stereo), ("b.mp3", stereo), ("c.flac", stereo / 30)]
    first, *others = (model.analyse(songs.write(tmp_path / name, x, kbps=64)).traits for name, x in files)
    for other in others:
        assert (other.kind, other.bpm) == ("music", pytest.approx(first.bpm, rel=0.005))
        assert other.energy == pytest.approx(first.energy, abs=0.05)
        assert next(iter(other.moods)) == next(iter(first.moods))


@pytest.mark.parametrize(
    ("before_s", "noise"),
    [(0, 0), (0, 0.003), (0, 0.1), (10, 0), (10, 0.02), (20, 0.02)],
    ids=["silence after", "hiss after", "loud hiss after", "silence between", "hiss between", "hiss before"],
)
def test_twenty_minutes_of_hiss_or_silence_do_not_outvote_the_music(model, tmp_path, before_s, noise):
    rate = 8000
    (tmp_path / "song.wav").write_bytes(synthetic_clip(4, 0, 20))
    music = songs.load(tmp_path / "song.wav", rate)
    gap = np.random.default_rng(0).standard_normal(1200 * rate, np.float32) * noise
    cut = (20 - before_s) * rate
    alone, padded = (
        model.analyse(io.BytesIO(wav(samples, rate)))
        for samples in (music, np.concatenate([music[:cut], gap, music[cut:]]))
    )
    assert padded.traits.kind == "music"
    assert np.corrcoef(padded.embedding, alone.embedding)[0, 1] > 0.8


@pytest.mark.parametrize("noise", [0, 0.001])
def test_silence_and_faint_hiss_are_silence(model, noise):
    with pytest.raises(Silence) as raised:
        hear(model, np.random.default_rng(0).normal(0, noise, len(TIME)))
    assert raised.value.duration_s == pytest.approx(20)


def test_a_users_own_network_gets_the_same_traits(model, tmp_path):
    own = onnx.load(SHIPPED_MODEL)
    tensor = max(own.graph.initializer, key=lambda each: len(each.raw_data))
    tensor.raw_data = bytes(len(tensor.raw_data))
    onnx.save(own, tmp_path / "own.onnx")
    clip = io.BytesIO(synthetic_clip(2, 0))
    ours, theirs = model.analyse(clip), GenreModel(tmp_path / "own.onnx", "cpu").analyse(clip)
    assert theirs.traits == ours.traits
    assert not np.allclose(theirs.embedding, ours.embedding, atol=0.1)
    assert analyser_name(tmp_path / "own.onnx") != analyser_name()
