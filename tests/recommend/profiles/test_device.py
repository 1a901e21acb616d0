import sys

import pytest

from segue.core.errors import Conflict
from segue.core.settings import get_settings
from segue.recommend.profiles.device import eda_device


@pytest.fixture(params=["finds no CUDA device", "torch is not installed"])
def fault(request, monkeypatch):
    if pytest.importorskip("torch").cuda.is_available():
        pytest.skip("This machine has CUDA.")
    if "installed" in request.param:
        monkeypatch.setitem(sys.modules, "torch", None)
    return request.param


def test_demanding_cuda_fails_with_the_reason(fault, monkeypatch):
    monkeypatch.setattr(get_settings(), "device", "cuda")
    with pytest.raises(Conflict, match=fault):
        eda_device()


def test_auto_falls_back_on_the_cpu(fault):
    assert eda_device() == "cpu"
