"""Published weights that the default network starts from, downloaded once into a folder."""

import hashlib
import io
import math
import subprocess
import sys
import zipfile
from pathlib import Path

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from segue.core.errors import Invalid
from segue_training.networks.musicnn import HIDDEN, RHYTHM_FRAMES

_RESNET = "timm/resnet18.a1_in1k"
_MUSICNN_WHEEL = "musicnn-0.1.0-py3-none-any.whl"
_MUSICNN_MEMBER = "musicnn/MSD_musicnn/.data-00000-of-00001"
_MUSICNN_SHA256 = "8579734ee6388f799ed0def4bbd0d1fdcbeaf213ef2a9dc860917bd76a303de6"

# The original's layers in the order they are applied. Kernels are (frames, bands, filters).
_FRONT_KERNELS = [(7, 38, 204), (7, 67, 204), (128, 1, 51), (64, 1, 51), (32, 1, 51)]
_KERNELS = [*_FRONT_KERNELS, (7, 561, 64), (7, 64, 64), (7, 64, 64)]
_POOLED = 1506
_NORMS = [1, *(filters for _, _, filters in _KERNELS), _POOLED, HIDDEN]
_TAGS = 50

Weights = dict[str, Tensor]


def resnet_weights(folder: Path) -> Weights:
    path = folder / "model.safetensors"
    if not path.exists():
        try:
            hf_hub_download(_RESNET, path.name, local_dir=folder)
        except Exception as error:  # The hub's client raises its own errors and those of its HTTP library.
            raise Invalid(f"cannot download {_RESNET}; put its {path.name} in {folder}: {error}") from error
    return load_file(path)


def musicnn_weights(folder: Path) -> Weights:
    """For `Musicnn`, all but its head."""
    norms, convolutions, dense = published_musicnn(folder)
    return _prune(norms, convolutions, dense[0])


def published_musicnn(folder: Path) -> tuple[list[Weights], list[Weights], list[Weights]]:
    """Norms, convolutions and dense layers. The authors' wheel is only unzipped: no TensorFlow is needed."""
    wheel = folder / _MUSICNN_WHEEL
    if not wheel.exists():
        options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", str(folder)]
        if subprocess.run([sys.executable, "-m", "pip", "download", *options, "musicnn==0.1.0"]).returncode:
            raise Invalid(f"pip cannot download {wheel.name}; put that file in {folder}")
    with zipfile.ZipFile(wheel) as archive:
        checkpoint = archive.read(_MUSICNN_MEMBER)
    if hashlib.sha256(checkpoint).hexdigest() != _MUSICNN_SHA256:
        raise Invalid(f"{wheel} does not hold the published weights; delete it")
    return _read_checkpoint(checkpoint)


def _read_checkpoint(checkpoint: bytes) -> tuple[list[Weights], list[Weights], list[Weights]]:
    """TensorFlow lays tensors end to end, sorted by name."""
    file = io.BytesIO(checkpoint)

    def read(*shape: int, trained: bool = True) -> Tensor:
        size = 4 * math.prod(shape)
        values = torch.frombuffer(bytearray(file.read(size)), dtype=torch.float32)
        file.seek(2 * size * trained, io.SEEK_CUR)  # Adam's two moments follow each trained tensor.
        return values.reshape(shape)

    norms = {}
    for index in sorted(range(len(_NORMS)), key=str):
        norms[index] = {name: read(_NORMS[index]) for name in ("bias", "weight")}
        norms[index] |= {name: read(_NORMS[index], trained=False) for name in ("running_mean", "running_var")}
    read(2, trained=False)  # Adam's step factors.
    convolutions = [{"bias": read(shape[2]), "weight": read(*shape).permute(2, 0, 1)} for shape in _KERNELS]
    dense = [{"bias": read(n), "weight": read(m, n).T} for m, n in ((_POOLED, HIDDEN), (HIDDEN, _TAGS))]
    return [norms[index] for index in range(len(_NORMS))], convolutions, dense


def _prune(norms: list[Weights], convolutions: list[Weights], dense: Weights) -> Weights:
    """Keep 60 of the 561 first-layer filters. Weight decay left nearly all the others at zero.

    A dropped filter is replaced by its mean output, which joins the biases of the layers that read it.
    """
    live = [
        (layer["weight"].flatten(1).norm(dim=1) > 1e-3) & (norm["weight"] > 0)
        for layer, norm in zip(convolutions[:5], norms[1:6], strict=True)
    ]
    live[2][:] = False  # Two filters of 128 frames would double the cost of the rhythm layer.
    narrow, wide, _, slow, fast = (_take(convolutions[index], live[index]) for index in range(5))
    margin = (RHYTHM_FRAMES - fast["weight"].shape[1]) // 2
    fast["weight"] = functional.pad(fast["weight"], (0, 0, margin, margin))
    rhythm = _join([slow, fast])
    narrow["weight"], wide["weight"] = narrow["weight"][:, None], wide["weight"][:, None]
    rhythm["weight"] = rhythm["weight"].transpose(1, 2)[:, None]

    front = torch.cat(live)
    pooled = functional.pad(front, (0, _POOLED // 2 - len(front)), value=True).repeat_interleave(2)
    means = norms[9]["running_mean"][1::2][: len(front)]
    middle = [layer | {"weight": layer["weight"].transpose(1, 2)} for layer in convolutions[5:]]
    middle[0] = {
        "bias": middle[0]["bias"] + middle[0]["weight"][:, ~front].sum(2) @ means[~front],
        "weight": middle[0]["weight"][:, front],
    }
    layers = {
        "narrow": narrow,
        "wide": wide,
        "rhythm": rhythm,
        "norms.level": norms[0],
        "norms.front": _take(_join(norms[1:6]), front),
        "norms.pooled": _take(norms[9], pooled),
        "dense.1": {
            "bias": dense["bias"] + dense["weight"][:, ~pooled] @ norms[9]["bias"][~pooled],
            "weight": dense["weight"][:, pooled],
        },
    }
    for index, layer in enumerate(middle):
        layers |= {f"middle.{index}.0": layer, f"middle.{index}.2": norms[6 + index]}
    return {f"{prefix}.{name}": tensor for prefix, layer in layers.items() for name, tensor in layer.items()}


def _take(layer: Weights, rows: Tensor) -> Weights:
    return {name: tensor[rows] for name, tensor in layer.items()}


def _join(layers: list[Weights]) -> Weights:
    return {name: torch.cat([layer[name] for layer in layers]) for name in layers[0]}
