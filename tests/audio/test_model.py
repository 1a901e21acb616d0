import io
import json
import os
import subprocess
import sys
from dataclasses import asdict

import numpy as np
import onnx
import psutil
import pytest
import soxr
import typer
from typer.testing import CliRunner

from benchmarks import songs
from segue.audio.errors import AudioError, ModelError
from segue.audio.hearing import Decoders, hear
from segue.audio.model import SHIPPED_MODEL, GenreModel, read_model_info
from segue.audio.runtime import import_runtime
from segue.audio.synthetic import STYLES, synthetic_clip
from segue.cli.classify import classify
from segue_training.clips import clips_to_score, read_clips, read_tempi
from segue_training.metrics import calibration_error

GENRES = ("blues", "classical", "country", "disco", "hiphop", "jazz", "metal", "pop", "reggae", "rock")
GOLDEN = [0.028, 0.051, 0.001, 0.017, 0.363, 0.085, 0.001, 0.33, 0.098, 0.024]


def test_the_shipped_model_gives_its_stored_answer(model):

    assert (model.info.labels, model.info.dims, model.device) == (GENRES, 128, "cpu")
    analysis = model.analyse(io.BytesIO(synthetic_clip(2, 0)))
    # Int8 rounds a little differently from one processor to the next.
    np.testing.assert_allclose(analysis.genres, GOLDEN, atol=0.01)
    assert analysis.genres.sum() == pytest.approx(1)
    assert (analysis.genres.dtype, analysis.embedding.dtype) == (np.float32, np.float32)
    assert (analysis.embedding.shape, analysis.duration_s) == ((128,), 6)


def test_the_shipped_model_and_heads_are_accurate(model, shared_data):
    clips = clips_to_score(read_clips(shared_data / "gtzan" / "clips.csv"))
    analyses = [model.analyse(clip.path) for clip in clips]
    probabilities = np.array([analysis.genres for analysis in analyses])
    targets = np.array([GENRES.index(clip.label) for clip in clips])
    assert len(clips) == 290
    assert (probabilities.argmax(axis=1) == targets).mean() >= 0.8
    assert calibration_error(probabilities, targets) <= 0.08
    assert np.mean([analysis.traits.kind == "music" for analysis in analyses]) >= 0.99
    tempi = read_tempi(shared_data / "gtzan" / "tempo.csv")
    ratios = [
        (a.traits.bpm or 0) / tempi[clip.path.resolve()] for a, clip in zip(analyses, clips, strict=True)
    ]
    near = np.abs(np.divide.outer(ratios, [1, 2, 3, 1 / 2, 1 / 3]) - 1) <= 0.04
    assert near[:, 0].mean() >= 0.75
    assert near.any(axis=1).mean() >= 0.92


def test_shipped_weights_cannot_overflow_on_processors_without_vnni():
    weights = [each for each in onnx.load(SHIPPED_MODEL).graph.initializer if len(each.dims) == 4]
    assert {each.data_type for each in weights} == {onnx.TensorProto.INT8}
    assert (
        2 * 255 * max(np.abs(onnx.numpy_helper.to_array(each).astype(int)).max() for each in weights) < 2**15
    )


def test_the_answer_does_not_depend_on_how_a_song_is_stored(model, music, tmp_path):
    original = model.analyse(songs.write(tmp_path / "original.flac", songs.widen(music)))
    others = [
        songs.write(tmp_path / "lossy.mp3", songs.widen(music), kbps=128),
        songs.write(tmp_path / "fast.wav", soxr.resample(music, 44_100, 96_000), 96_000),
        songs.write(tmp_path / "quiet.wav", music / 10),
        songs.write(tmp_path / "late.wav", np.pad(music, (100_000, 0))),
        songs.write(tmp_path / "bright.wav", songs.add_high_band(music, 44_100, level_db=-6, seed=0)),
    ]
    for path, other in zip(others, model.analyse_many(others), strict=True):
        np.testing.assert_allclose(other.genres, original.genres, atol=0.05, err_msg=path.name)
        assert np.corrcoef(other.embedding, original.embedding)[0, 1] > 0.99, path.name


def test_the_model_tells_the_synthetic_styles_apart(model):
    styles = np.arange(len(STYLES)).repeat(4)
    clips = [io.BytesIO(synthetic_clip(style, seed, 3)) for seed, style in enumerate(styles)]
    embeddings = np.array([analysis.embedding for analysis in model.analyse_many(clips)])
    similarity = np.corrcoef(embeddings - embeddings.mean(axis=0)) - 2 * np.eye(len(styles))
    assert (styles[similarity.argmax(axis=1)] == styles).all()
    assert synthetic_clip(0, 1) == synthetic_clip(0, 1) != synthetic_clip(0, 2)


def test_a_bad_file_among_many_fails_alone(model):
    good = synthetic_clip(0, 0, 3)
    first, failure, last = model.analyse_many(map(io.BytesIO, [good, b"nonsense", good]))
    assert isinstance(failure, AudioError)
    np.testing.assert_array_equal(first.genres, last.genres)


def test_decoding_ahead_keeps_the_order_and_the_result(tmp_path):
    sources = [tmp_path / f"{seconds}.wav" for seconds in (7, 1, 4, 0)]
    for path in sources[:3]:
        path.write_bytes(synthetic_clip(0, 0, int(path.stem)))
    sources.insert(1, io.BytesIO(synthetic_clip(0, 0, 2)))
    *heard, missing = Decoders().hear_ahead(sources, ahead=2)
    assert [song.duration_s for song in heard] == [7, 2, 1, 4]
    np.testing.assert_array_equal(heard[0].spectrograms, hear(sources[0]).spectrograms)
    assert isinstance(missing, AudioError)


def test_decoders_end_with_a_parent_that_is_killed():
    script = (
        "from pathlib import Path; from segue.audio.hearing import Decoders; decoders = Decoders();"
        "print(*decoders.hear_ahead([Path('missing')], ahead=1), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as parent:
        assert b"cannot be read" in parent.stdout.readline()
        assert psutil.Process(parent.pid).children()
        parent.kill()
        assert parent.stdout.read() == b""  # The pipe closes only once every process that shares it is gone.


def edited(path, change):
    model = onnx.load(SHIPPED_MODEL)
    change(model)
    onnx.save(model, path)
    return path


def test_the_name_changes_with_the_weights_and_not_with_the_path(tmp_path):
    def zero_a_tensor(model):
        tensor = max(model.graph.initializer, key=lambda each: len(each.raw_data))
        tensor.raw_data = bytes(len(tensor.raw_data))

    path = tmp_path / "model.onnx"
    path.write_bytes(SHIPPED_MODEL.read_bytes())
    assert read_model_info(path) == read_model_info()
    os.utime(edited(path, zero_a_tensor), (1, 1))
    assert read_model_info(path).name != read_model_info().name


def test_an_unusable_model_says_why(tmp_path):
    def other_hop(model):
        entry = next(each for each in model.metadata_props if each.key == "segue")
        entry.value = entry.value.replace('"hop": 512', '"hop": 256')

    (tmp_path / "text.onnx").write_text("text")
    causes = {
        tmp_path / "missing.onnx": "cannot be read",
        tmp_path / "text.onnx": "cannot be loaded",
        edited(tmp_path / "bare.onnx", lambda model: model.ClearField("metadata_props")): "no labels",
        edited(tmp_path / "hop.onnx", other_hop): "front end",
    }
    for path, cause in causes.items():
        with pytest.raises(ModelError, match=cause):
            GenreModel(path)


@pytest.mark.skipif("CUDAExecutionProvider" in import_runtime().get_available_providers(), reason="has CUDA")
def test_cuda_is_never_silently_replaced():
    with pytest.raises(ModelError, match=r"CUDA is not in use.*use-gpu"):
        GenreModel(device="cuda")
    assert GenreModel(device="auto").device == "cpu"


def test_importing_the_module_loads_no_decoder_or_runtime():
    script = (
        "import sys, segue.audio.model; print({'av', 'onnxruntime', 'scipy', 'torch'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_classify_answers_for_each_file_and_fails_if_one_does(tmp_path, model):
    cli = typer.Typer()
    cli.command()(classify)
    song, notes = tmp_path / "song.wav", tmp_path / "notes.txt"
    song.write_bytes(synthetic_clip(1, 0))
    notes.write_text("notes")
    analysis = model.analyse(song)
    genre = GENRES[analysis.genres.argmax()]

    plain = CliRunner().invoke(cli, [str(song)])
    assert plain.exit_code == 0
    assert plain.stdout.startswith(f"{song}: {genre} ")
    assert f"; {analysis.traits.bpm:.0f} bpm; energy " in plain.stdout

    result = CliRunner().invoke(cli, ["--json", str(notes), str(song)])
    failure, answer = map(json.loads, result.stdout.splitlines())
    assert result.exit_code == 1
    assert "not audio" in failure["error"]
    assert (answer["file"], answer["genre"], answer["model"]) == (str(song), genre, model.info.name)
    assert (tuple(answer["genres"]), answer["duration_s"]) == (GENRES, 6)
    assert answer.items() >= asdict(analysis.traits).items()
