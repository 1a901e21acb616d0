import io

import librosa
import numpy as np
import pytest

from benchmarks import songs
from segue.audio.features import log_mel
from segue.audio.fragments import preview_spectrogram, read_fragments
from segue.audio.synthetic import synthetic_clip


def reference(samples):
    power = librosa.feature.melspectrogram(y=samples, sr=22_050, n_fft=1024, hop_length=512, n_mels=128)
    return librosa.power_to_db(power, ref=np.max).T


def test_the_front_end_agrees_with_librosa():
    time = np.arange(66_150) / 22_050
    noise = np.random.default_rng(0).normal(size=len(time))
    signals = [
        noise,
        noise * 1e-5,
        np.sin(2 * np.pi * 440 * time),
        np.sin(2 * np.pi * 1800 * time**2),
        time == 1,
    ]
    signals += [read_fragments(io.BytesIO(synthetic_clip(style, 0, 3))).samples[0] for style in range(6)]
    fragments = np.array(signals, np.float32)
    ours = log_mel(fragments)
    assert (ours.shape, ours.dtype) == ((len(signals), 130, 128), np.float32)
    for decibels, samples in zip(ours, fragments, strict=True):
        np.testing.assert_allclose(decibels, reference(samples), atol=0.01)


def test_a_preview_shows_a_tone_at_its_pitch(tmp_path):
    tone = 0.5 * np.sin(2 * np.pi * 2000 * np.arange(6 * 44_100) / 44_100)
    picture = preview_spectrogram(songs.write(tmp_path / "tone.wav", tone))
    assert (picture.shape, picture.dtype) == ((64, 52), np.uint8)
    centres = librosa.mel_frequencies(130, fmax=11_025)[1:-1]
    assert centres[2 * picture.mean(axis=1).argmax()] == pytest.approx(2000, rel=0.06)
