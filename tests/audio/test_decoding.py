import io
import socket
import struct
import tracemalloc
import wave

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import songs
from segue.audio.decoder import open_audio
from segue.audio.errors import AudioError
from segue.audio.fragments import read_fragments
from tests.audio.sounds import wav

FORMATS = ["mp3", "flac", "ogg", "opus", "m4a", "aac", "wav", "aiff", "au"]


def sweep(seconds, rate):
    """A tone whose pitch tells the time: 500 Hz, and 20 Hz more each second."""
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * (500 * time + 10 * time**2))).astype(np.float32)


def centres(fragments):
    """The time in a sweep at the middle of each fragment."""
    middle = fragments.samples[:, 33_075 - 2048 : 33_075 + 2048] * np.hanning(4096)
    return (np.abs(np.fft.rfft(middle, 1 << 16)).argmax(axis=1) * 22_050 / (1 << 16) - 500) / 20


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(("seconds", "count"), [(24, 6), (72, 9)], ids=["skipping", "seeking"])
def test_fragments_are_spread_evenly(tmp_path, suffix, seconds, count):
    path = songs.write(tmp_path / f"sweep.{suffix}", sweep(seconds, 16_000), 16_000, kbps=24)
    fragments = read_fragments(path)
    assert fragments.duration_s == pytest.approx(seconds, abs=0.15)
    assert (fragments.samples.shape, fragments.samples.dtype) == ((count, 66_150), np.float32)
    np.testing.assert_allclose(centres(fragments), (np.arange(count) + 0.5) * seconds / count, atol=0.15)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "wav", "ogg"])
def test_reading_from_any_point_gives_the_samples_of_a_plain_decode(tmp_path, suffix):
    path = songs.write(tmp_path / f"sweep.{suffix}", sweep(12, 44_100))
    whole, _ = soundfile.read(path, dtype="float32")
    with open_audio(path) as audio:
        for start in (0, 9000, 60_001, 400_000, 123, 250_000, 251_000):
            np.testing.assert_allclose(audio.read(start, 5000), whole[start : start + 5000], atol=1e-3)


@pytest.mark.parametrize(
    ("suffix", "codec", "rate", "channels"),
    [
        ("wav", "pcm_u8", 8000, 1),
        ("wav", "pcm_s24le", 192_000, 2),
        ("wav", "pcm_f64le", 11_025, 3),
        ("wav", "pcm_s32le", 37_801, 16),
        ("au", "pcm_mulaw", 8000, 1),
        ("flac", "flac", 96_000, 6),
        ("m4a", "alac", 44_100, 2),
        ("opus", "libopus", 48_000, 8),
        ("webm", "libopus", 48_000, 2),
        ("m4b", "aac", 44_100, 2),
        ("tta", "tta", 44_100, 2),
        ("mp2", "mp2", 48_000, 2),
        ("ac3", "ac3", 48_000, 2),
    ],
)
def test_any_rate_depth_and_channel_count(tmp_path, suffix, codec, rate, channels):
    samples = np.tile(sweep(3, rate), (channels, 1))
    path = songs.write(tmp_path / f"sweep.{suffix}", samples, rate, codec=codec, kbps=64 * channels)
    fragments = read_fragments(path)
    assert centres(fragments) == pytest.approx([1.5], abs=0.05)
    assert abs(fragments.samples.mean()) < 0.02
    with open_audio(path) as audio:
        assert audio.read(rate, rate).std() == pytest.approx(0.5 / 2**0.5, rel=0.15)


def test_dsf_is_read():
    rate, block = 2_822_400, 4096
    # One-bit audio: the running sum of the bits follows the running sum of the wave.
    bits = np.diff(np.floor(np.cumsum((sweep(1, rate) + 1) / 2, dtype=float)), prepend=0).astype(np.uint8)
    data = np.packbits(bits, bitorder="little").tobytes().ljust(87 * block, b"\0")
    header = struct.pack("<4s3Q", b"DSD ", 28, 92 + len(data), 0)
    header += struct.pack("<4sQ6IQ2I", b"fmt ", 52, 1, 0, 1, 1, rate, 1, len(bits), block, 0)
    fragments = read_fragments(io.BytesIO(header + struct.pack("<4sQ", b"data", 12 + len(data)) + data))
    assert fragments.duration_s == pytest.approx(1, abs=0.02)
    assert centres(fragments) == pytest.approx([0.5], abs=0.05)


@pytest.mark.parametrize(("first", "second"), [(32, 128), (128, 32)])
def test_mp3s_joined_end_to_end_are_measured(tmp_path, first, second):
    tone = sweep(14, 32_000)
    parts = [(tone[:320_000], first), (tone[320_000:], second)]
    content = b"".join(
        songs.write(tmp_path / "a.mp3", part, 32_000, kbps=k).read_bytes() for part, k in parts
    )
    assert read_fragments(io.BytesIO(content)).duration_s == pytest.approx(14, abs=0.2)


def test_a_chained_ogg_is_heard(tmp_path):
    content = b"".join(songs.write(tmp_path / "a.opus", sweep(s, 8000), 8000).read_bytes() for s in (7, 3))
    assert centres(read_fragments(io.BytesIO(content)))[0] == pytest.approx(1.5, abs=0.3)


def test_stereo_in_anti_phase_is_heard_as_if_wired_rightly(music):
    stereo = songs.widen(music).T
    right, wrong = (read_fragments(io.BytesIO(wav(stereo * [1, sign], 44_100))) for sign in (1, -1))
    np.testing.assert_allclose(wrong.samples, right.samples, atol=1e-4)


def test_content_decides_the_format_and_an_open_file_stays_open(tmp_path, music):
    path = songs.write(tmp_path / "song.flac", music).rename(tmp_path / "concat:a|b.mp3")
    with path.open("rb") as file:
        file.read(100)
        np.testing.assert_array_equal(read_fragments(file).samples, read_fragments(path).samples)
        assert not file.closed


def test_a_short_clip_is_padded_with_itself(tmp_path):
    fragments = read_fragments(songs.write(tmp_path / "short.wav", sweep(0.6, 22_050), 22_050))
    assert fragments.samples.shape == (1, 66_150)
    assert fragments.duration_s == pytest.approx(0.6)
    assert fragments.samples[0, -10_000:].std() > 0.5


def test_leading_silence_moves_no_fragment_and_pauses_are_left_out(tmp_path):
    def heard(*parts):
        return read_fragments(songs.write(tmp_path / "song.wav", np.concatenate(parts), 8000))

    tone, pause = sweep(30, 8000), np.zeros(30 * 8000)
    np.testing.assert_array_equal(heard(pause, tone).samples, heard(tone).samples)
    np.testing.assert_array_equal(heard(tone, pause[:200]).samples, heard(tone).samples)
    assert heard(tone, pause).samples.std(axis=1).min() > 0.3


def test_gain_moves_no_fragment_of_a_song_that_fades_in():
    song = sweep(20, 22_050) * np.minimum(np.arange(20 * 22_050) / 5000, 1) ** 3
    loud, quiet = (read_fragments(io.BytesIO(wav(song * gain))).samples for gain in (1, 0.1))
    np.testing.assert_allclose(quiet, loud, atol=1e-3)


@pytest.mark.parametrize("suffix", ["mp3", "flac", "wav", "ogg"])
def test_a_file_cut_short_is_heard_as_far_as_it_goes(tmp_path, suffix):
    noise = np.random.default_rng(0).normal(0, 0.1, 40 * 16_000)
    whole = songs.write(tmp_path / f"whole.{suffix}", noise, 16_000, kbps=32).read_bytes()
    fragments = read_fragments(io.BytesIO(whole[: len(whole) // 2]))
    assert fragments.duration_s == pytest.approx(20, abs=1.5)
    assert len(fragments.samples) == 6


def test_an_mp3_without_a_header_is_measured_through_a_change_of_rate(tmp_path):
    def frames(seconds, rate, channels, kbps):
        samples = np.tile(sweep(seconds, rate), (channels, 1))
        with open_audio(songs.write(tmp_path / "part.mp3", samples, rate, kbps=kbps)) as audio:
            return b"".join(audio.coded_packets())

    fragments = read_fragments(io.BytesIO(frames(4, 44_100, 2, 256) + frames(8, 32_000, 1, 32)))
    assert fragments.duration_s == pytest.approx(12, abs=0.3)
    assert centres(fragments)[[0, 2, 3]] == pytest.approx([1.5, 3.5, 6.5], abs=0.3)


def test_a_long_mix_needs_no_more_memory_than_a_song(tmp_path):
    minute = songs.write(tmp_path / "minute.mp3", sweep(60, 8000), 8000, kbps=8)
    mix = songs.repeat(minute, tmp_path / "mix.mp3", 120)
    tracemalloc.start()
    fragments = read_fragments(mix)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert fragments.duration_s == pytest.approx(7200, rel=0.01)
    assert len(fragments.samples) == 9
    assert peak < 20e6


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"artist,title\nA,B\n" * 100, "not audio"),
        (b"\x89PNG\r\n\x1a\n" + bytes(500), "not audio"),
        (np.random.default_rng(0).bytes(50_000), "not audio"),
        (wav(np.zeros(0)), "too short"),
        (wav(sweep(0.4, 22_050)), "too short"),
        (wav(np.concatenate([np.zeros(50_000), sweep(0.3, 22_050)])), "too short"),
        (wav(np.zeros(100_000)), "silent"),
        (wav(np.full(100_000, 0.25)), "silent"),
        (wav(np.random.default_rng(0).integers(-1, 2, 100_000) / 32_768), "silent"),
        (wav(np.where(np.arange(66_150) == 9000, np.nan, sweep(3, 22_050))), "not finite"),
        (wav(sweep(3, 22_050), rate=2), "sample rate"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_its_cause(content, cause):
    with pytest.raises(AudioError, match=cause):
        read_fragments(io.BytesIO(content))


def test_a_missing_file_or_a_folder_is_an_audio_error(tmp_path):
    for path in (tmp_path / "missing.mp3", tmp_path):
        with pytest.raises(AudioError, match="cannot be read"):
            read_fragments(path)


def test_more_than_twelve_hours_is_refused(tmp_path):
    with wave.open(str(tmp_path / "long.wav"), "wb") as file:
        file.setparams((1, 1, 1000, 0, "NONE", ""))
        file.writeframes(bytes(range(250)) * (4 * 12 * 3600 + 40))
    with pytest.raises(AudioError, match="too long"):
        read_fragments(tmp_path / "long.wav")


def test_a_streamed_wav_states_no_length(music):
    content = bytearray(wav(music, 44_100))
    struct.pack_into("<I", content, content.index(b"data") + 4, 0xFFFFFFFF)
    assert read_fragments(io.BytesIO(content)).duration_s == pytest.approx(6, abs=0.01)


@pytest.mark.parametrize(
    ("name", "script"),
    [
        ("upload.ffconcat", "ffconcat version 1.0\nfile secret.mp3\n"),
        ("upload.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{file}\n#EXT-X-ENDLIST\n"),
        ("upload.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{url}\n#EXT-X-ENDLIST\n"),
    ],
)
def test_an_upload_cannot_make_the_decoder_open_anything_else(tmp_path, monkeypatch, music, name, script):
    monkeypatch.chdir(tmp_path)
    secret = songs.write(tmp_path / "secret.mp3", music[:44_100])
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}/secret.mp3"
        (tmp_path / name).write_text(script.format(file=secret, url=url))
        with pytest.raises(AudioError, match="not audio"):
            read_fragments(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    return [songs.write(folder / f"a.{s}", sweep(4, 8000), 8000, kbps=16).read_bytes() for s in FORMATS]


@settings(max_examples=300)
@given(data=st.data())
def test_a_damaged_file_is_heard_or_refused(small_files, data):
    content = bytearray(small_files[data.draw(st.integers(0, len(FORMATS) - 1))])
    places = st.integers(-900, 200) | st.integers(0, len(content) - 1)
    for place, byte in data.draw(st.lists(st.tuples(places, st.integers(0, 255)), min_size=1, max_size=20)):
        content[place] = byte
    try:
        samples = read_fragments(io.BytesIO(content[: data.draw(st.none() | places)])).samples
    except AudioError:
        return
    assert samples.shape[1] == 66_150
    assert np.isfinite(samples).all()
