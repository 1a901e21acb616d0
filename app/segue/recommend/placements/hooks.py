"""What lists call for a placement. The engine is imported at the first call, and not with the server."""

from functools import cache
from types import ModuleType
from typing import Any


@cache
def _serving() -> ModuleType:
    from segue.recommend.placements import serving

    return serving


def serve_placement(draw: Any, **how: Any) -> Any:
    return _serving().serve_placement(draw, **how)


def place_list(*arguments: Any) -> Any:
    return _serving().place_list(*arguments)
