"""Where the EDAs run."""

from segue.core.errors import Conflict
from segue.core.settings import get_settings
from segue.library.analysis.model import get_model


def eda_device() -> str:
    """CUDA where the network runs on it and torch can too. Raises if CUDA was demanded and cannot be had."""
    demanded = get_settings().device == "cuda"
    if not demanded and get_model().device != "cuda":
        return "cpu"
    fault = _cuda_fault()
    if fault and demanded:
        raise Conflict(f"SEGUE_DEVICE is cuda, but the EDAs cannot use it: {fault}. Run scripts/use-gpu.")
    return "cpu" if fault else "cuda"


def _cuda_fault() -> str | None:
    try:
        import torch
    except ImportError:
        return "torch is not installed"
    return None if torch.cuda.is_available() else f"torch {torch.__version__} finds no CUDA device"
