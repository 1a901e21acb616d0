"""ONNX Runtime sessions, on the device that was asked for."""

import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from segue.audio.constants import BANDS, FRAGMENT_FRAMES
from segue.audio.errors import ModelError

INPUT = "spectrogram"
OUTPUTS = ["logits", "embedding"]
CUDA = "CUDAExecutionProvider"
CPU = "CPUExecutionProvider"
# cuDNN plans anew for each input shape, so batches are padded to a multiple of this.
CUDA_FRAGMENTS = 32


def import_runtime() -> Any:
    """ONNX Runtime, with its telemetry off: it reads the switch on import."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    return onnxruntime


def open_session(path: Path, provider: str, *, optimise: bool = True) -> Any:
    runtime = import_runtime()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    if not optimise:
        options.graph_optimization_level = runtime.GraphOptimizationLevel.ORT_DISABLE_ALL
    settings = {}
    if provider == CUDA:
        # CUDA has no int8 convolution here: this turns the weights into floats once, at load.
        options.add_session_config_entry("session.disable_quant_qdq", "1")
        settings = {"cudnn_conv_algo_search": "HEURISTIC"}
    try:
        return runtime.InferenceSession(path, options, providers=[(provider, settings)], enable_fallback=0)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        if failure := re.search(r"CU[A-Z]+ failure [^;]+", str(error)):  # The rest is C++ signatures.
            raise ModelError(f"CUDA is not in use: {failure[0].strip()}") from error
        raise ModelError(f"the model {path} cannot be loaded on {provider}: {error}") from error


def open_cuda_session(path: Path) -> Any:
    """A session that has really run on CUDA. Left alone, ONNX Runtime would fall back to the CPU."""
    runtime = import_runtime()
    if CUDA not in runtime.get_available_providers():
        raise ModelError("CUDA is not in use: this ONNX Runtime is the CPU build; run scripts/use-gpu")
    runtime.preload_dlls()  # Finds the CUDA and cuDNN libraries that pip installed.
    session = open_session(path, CUDA)
    if CUDA not in session.get_providers():
        raise ModelError("CUDA is not in use: ONNX Runtime could not load the driver, CUDA or cuDNN")
    try:
        session.run(OUTPUTS, {INPUT: np.zeros((CUDA_FRAGMENTS, FRAGMENT_FRAMES, BANDS), np.float32)})
    except Exception as error:
        raise ModelError(f"CUDA is not in use: a trial run failed: {error}") from error
    return session
