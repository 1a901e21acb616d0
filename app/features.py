"""Each folder of `app` is a feature; its `routes`, `jobs` and `tables` modules are found by name."""

from importlib import import_module
from pathlib import Path
from types import ModuleType


def feature_modules(name: str) -> list[ModuleType]:
    files = sorted(Path(__file__).parent.glob(f"*/{name}.py"))
    return [import_module(f"app.{file.parent.name}.{name}") for file in files]
