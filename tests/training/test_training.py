import io
import shutil
from dataclasses import replace
from itertools import count

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from segue.audio.features import log_mel
from segue.audio.fragments import read_fragments
from segue.audio.model import GenreModel
from segue.audio.synthetic import synthetic_clip
from segue.core.errors import Invalid
from segue_training import cache, checkpoints, export, pipeline, recipes
from segue_training.cli import cli
from segue_training.clips import Clip, read_clips
from segue_training.networks.cdnn import Cdnn
from segue_training.networks.duet import Duet
from segue_training.networks.musicnn import Musicnn
from segue_training.pretrained import musicnn_weights


@pytest.fixture(scope="module")
def examples(folder, tmp_path_factory):
    return cache.load_examples(read_clips(folder), tmp_path_factory.mktemp("cache") / "cache.h5")[2]


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False).stdout


@pytest.mark.parametrize(("network", "effort", "dims"), [("duet", 0.012, 128), ("cdnn", 0.03, 500)])
def test_a_network_learns_a_users_labels_and_can_be_served(folder, tmp_path, network, effort, dims):
    out = tmp_path / "model.onnx"
    options = ["--network", network, "--effort", effort, "--from-scratch", "--device", "cpu"]
    run("fit", folder, *options, "--out", out, "--work", tmp_path)
    model = GenreModel(out, "cpu")
    assert (model.info.labels, model.info.dims) == (("calm", "füzz"), dims)
    assert model.info.name.startswith(f"{network}-")
    assert b"segue_training/networks" not in out.read_bytes()
    for style in (0, 1):
        assert model.analyse(io.BytesIO(synthetic_clip(style, 99))).genres.argmax() == style
    rows = [f"{clip.path},{clip.label}" for clip in read_clips(folder) if clip.path.suffix == ".wav"]
    (tmp_path / "clips.csv").write_text("\n".join(["path,label", *rows]))
    report = run("score", tmp_path / "clips.csv", "--model", out)
    assert "Accuracy: 100.0% (10 of 10; 95% interval 72.2% to 100.0%)" in report
    assert "| füzz | 0 | 5 |" in report


def test_the_last_network_can_be_exported_again(folder, tmp_path):
    first, second = tmp_path / "first.onnx", tmp_path / "second.onnx"
    with pytest.raises(Invalid, match="no finished network"):
        run("export", "--out", second, "--work", tmp_path)
    run(
        "fit", folder, "--network", "cdnn", "--effort", 0.005, "--float32", "--out", first, "--work", tmp_path
    )
    run("export", "--float32", "--out", second, "--work", tmp_path)
    one, other = (GenreModel(path).analyse(io.BytesIO(synthetic_clip(0, 9))) for path in (first, second))
    np.testing.assert_array_equal(one.genres, other.genres)


def test_the_cache_holds_what_serving_computes_and_follows_content(folder, tmp_path, monkeypatch):
    clips = [clip for clip in read_clips(folder) if clip.path.name in ("0.wav", "cover.jpg")]
    kept, labels, first = cache.load_examples(clips, tmp_path / "cache.h5")
    assert ([clip.path.name for clip in kept], labels) == (["0.wav", "0.wav"], ["calm", "füzz"])
    served = np.concatenate([log_mel(read_fragments(clip.path).samples) for clip in kept])
    np.testing.assert_allclose(first.at(first.places()), served, atol=0.05)

    monkeypatch.delattr(cache, "read_fragments")
    moved = [replace(clip, path=shutil.copy(clip.path, tmp_path / clip.label)) for clip in kept]
    assert torch.equal(cache.load_examples(moved, tmp_path / "cache.h5")[2].decibels, first.decibels)


@pytest.mark.parametrize("network", ["duet", "cdnn"])
def test_an_interrupted_run_resumes_to_the_same_weights(examples, tmp_path, monkeypatch, network):
    few = examples.take(torch.tensor([0, 9]))

    def weights(name, seed=0, stop_at=None):
        steps = count()

        def descend(optimiser, loss):
            if next(steps) == stop_at:
                raise KeyboardInterrupt
            original(optimiser, loss)

        monkeypatch.setattr(recipes, "_descend", descend)
        (tmp_path / name).mkdir(exist_ok=True)
        plan = recipes.Run(labels=2, seed=seed, effort=0.002, pretrained=None, checkpoints=tmp_path / name)
        if network == "duet":
            trained = recipes.train_duet(few, plan)
        else:
            trained = recipes.train_cdnn(few, few, replace(plan, effort=0.02))
        return torch.cat([each.flatten() for each in trained.state_dict().values()]), next(steps)

    original = recipes._descend
    straight, _ = weights("straight")
    assert not torch.equal(straight, weights("other", seed=1)[0])
    monkeypatch.setattr(checkpoints, "SAVE_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        weights("resumed", stop_at=2)
    resumed, steps_after = weights("resumed")
    assert steps_after == 2
    assert torch.equal(straight, resumed)


def test_cross_validation_never_scores_a_clip_it_trained_on_nor_opens_the_test_clips(
    folder, tmp_path, monkeypatch
):
    class Memory(torch.nn.Module):
        def __init__(self, examples, _):
            super().__init__()
            self.known = examples.at(examples.places())

        def forward(self, decibels):
            scored.extend(any(torch.equal(each, known) for known in self.known) for each in decibels)
            return torch.zeros(len(decibels), 2), None

    scored, exported = [], []
    monkeypatch.setattr(pipeline, "train_duet", Memory)
    monkeypatch.setattr(pipeline, "export", lambda network, *_, **__: exported.append(network))
    clips = [*read_clips(folder), Clip(tmp_path / "absent.wav", "calm", split="test")]
    for _ in range(2):  # The second run finds the folds done.
        options = pipeline.Options(folds=3)
        pipeline.train(
            clips, tmp_path / "model.onnx", work=tmp_path, options=options, device="cpu", int8=False
        )
    assert scored == [False] * 10
    assert len(exported[0].known) == 10


def test_an_export_that_disagrees_with_torch_is_not_written(examples, tmp_path):
    class Fickle(torch.nn.Module):
        def forward(self, decibels):
            means = decibels.mean(1)
            return means[:, :2] * (-1 if torch.onnx.is_in_onnx_export() else 1), means

    options = {"name": "fickle", "labels": "ab", "sharpness": 1, "sample": examples.sample(4), "int8": False}
    with pytest.raises(Invalid, match="disagrees with torch"):
        export.export(Fickle(), tmp_path / "model.onnx", **options)
    assert not list(tmp_path.iterdir())


def test_the_studys_network_has_its_published_shape():
    network = Cdnn(10)
    picture = torch.zeros(1, 1, 130, 128)
    assert network.body[:4](picture).shape == (1, 32, 30, 128)
    assert network.body[:8](picture).shape == (1, 32, 5, 128)


@torch.no_grad()
def test_the_default_network_is_deaf_to_the_high_band_and_to_gain(examples):
    network, decibels = Duet(2).eval(), examples.sample(2)
    brighter = decibels - 20
    brighter[:, :, 112:] = 0
    torch.testing.assert_close(network(brighter), network(decibels), atol=1e-4, rtol=1e-3)


@torch.no_grad()
def test_balancing_filters_leaves_the_output_alone(examples):
    network, decibels = Musicnn(2).eval(), examples.sample(2)
    network.norms["front"].running_mean.uniform_()
    before = network(decibels)
    network.balance(decibels)
    torch.testing.assert_close(network(decibels), before, atol=1e-4, rtol=1e-3)


def test_other_weights_than_the_published_ones_are_refused(tmp_path):
    (tmp_path / "wheel/musicnn/MSD_musicnn").mkdir(parents=True)
    (tmp_path / "wheel/musicnn/MSD_musicnn/.data-00000-of-00001").write_text("other")
    archive = shutil.make_archive(tmp_path / "wheel", "zip", tmp_path / "wheel")
    shutil.move(archive, tmp_path / "musicnn-0.1.0-py3-none-any.whl")
    with pytest.raises(Invalid, match="published weights"):
        musicnn_weights(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "options", "cause"),
    [
        ("calm/*/*.wav", {}, "two labels"),
        ("0.wav", {}, "too few clips"),
        ("*.wav", {"network": "cdnn", "folds": 2}, "no --folds"),
    ],
)
def test_data_that_cannot_be_trained_on_is_refused(folder, tmp_path, pattern, options, cause):
    clips = [clip for clip in read_clips(folder) if clip.path.match(pattern)]
    with pytest.raises(Invalid, match=cause):
        pipeline.train(
            clips,
            tmp_path / "m.onnx",
            work=tmp_path,
            options=pipeline.Options(**options),
            device="cpu",
            int8=True,
        )
