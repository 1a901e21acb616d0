"""Write a trained network as one ONNX file that says all there is to know about serving it."""

import json
import logging
import shutil
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from segue.audio.constants import FRONT_END
from segue.audio.model import METADATA_KEY, GenreModel, softmax
from segue.audio.runtime import INPUT, OUTPUTS, import_runtime
from segue.core.errors import Invalid

log = logging.getLogger(__name__)

_FLOAT_TOLERANCE = 1e-3  # On any probability.
_INT8_TOLERANCE = 0.05  # On the share of probability that moves, averaged over fragments.


class _Calibrated(nn.Module):
    def __init__(self, network: nn.Module, sharpness: float) -> None:
        super().__init__()
        self.network, self.sharpness = network, sharpness

    def forward(self, decibels: Tensor) -> tuple[Tensor, Tensor]:
        logits, embedding = self.network(decibels)
        return logits * self.sharpness, embedding


def export(
    network: nn.Module,
    path: Path,
    *,
    name: str,
    labels: Sequence[str],
    sharpness: float,
    sample: Tensor,
    int8: bool,
) -> None:
    """`path` is written only once ONNX Runtime agrees with torch on the fragments in `sample`."""
    calibrated = _Calibrated(network, sharpness).cpu().eval()
    sample = sample.cpu()
    with torch.no_grad():
        logits, embeddings = (
            torch.cat(part) for part in zip(*map(calibrated, sample.split(16)), strict=True)
        )
    if not (logits.isfinite().all() and embeddings.isfinite().all()):
        raise Invalid("training diverged: the network gives values that are not finite numbers")
    metadata = {"network": name, "labels": list(labels), "dims": embeddings.shape[1], "front_end": FRONT_END}

    def moved(file: Path) -> np.ndarray:
        """For each fragment, the share of probability that the file puts elsewhere than torch does."""
        model = GenreModel(file, "cpu")
        served = np.concatenate([model.run(batch.numpy())[0] for batch in sample.split(16)])
        shares: np.ndarray = np.abs(softmax(served) - softmax(logits.numpy())).sum(axis=1) / 2
        return shares

    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "float.onnx")
        _write(_trace(calibrated, sample[:2]), json.dumps(metadata), file)
        if not (gap := moved(file).max()) <= _FLOAT_TOLERANCE:
            raise Invalid(f"the exported network disagrees with torch by {gap:.4f}")
        if int8:
            small = Path(folder, "int8.onnx")
            _quantise(file, small, sample)
            gap = moved(small).mean()
            log.info("Int8 moves %.1f%% of a fragment's probability, on average", 100 * gap)
            if gap <= _INT8_TOLERANCE:
                file = small
            else:
                log.warning("That is too much, so the weights stay in float32")
        partial = path.with_name(f"{path.name}.partial")
        shutil.copyfile(file, partial)
        partial.replace(path)


def _trace(network: nn.Module, example: Tensor) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        program = torch.onnx.export(
            network,
            (example,),
            input_names=[INPUT],
            output_names=OUTPUTS,
            dynamic_shapes=({0: "fragments"},),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model


def _write(model: onnx.ModelProto, metadata: str, path: Path) -> None:
    graph = model.graph
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        part.ClearField("metadata_props")
    onnx.helper.set_model_props(model, {METADATA_KEY: metadata})
    onnx.save(model, path)


def _quantise(source: Path, target: Path, sample: Tensor) -> None:
    import_runtime()
    from onnxruntime import quantization

    class Batches:
        batches = ({INPUT: batch.numpy()} for batch in sample.split(16))

        def get_next(self) -> dict[str, np.ndarray] | None:
            return next(self.batches, None)

    nodes = onnx.load(source).graph.node
    quantization.quantize_static(
        source,
        target,
        Batches(),
        nodes_to_quantize=_picture_layers(nodes),
        activation_type=quantization.QuantType.QUInt8,
        per_channel=True,
        # Without VNNI, x86 sums pairs of products in 16 bits. Seven-bit weights cannot overflow that.
        reduce_range=True,
    )


def _picture_layers(nodes: Sequence[onnx.NodeProto]) -> list[str]:
    """The 2-D convolutions, where the time goes, with the steps between them. The rest stays float."""
    names: list[str] = []
    pictures: set[str] = set()
    for node in nodes:
        planar = any(each.name == "strides" and len(each.ints) == 2 for each in node.attribute)
        follows = node.op_type in ("Relu", "Add", "MaxPool") and pictures.issuperset(node.input)
        if (node.op_type == "Conv" and planar) or follows:
            names.append(node.name)
            pictures.update(node.output)
    return names
