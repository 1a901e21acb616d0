"""What lists call for a placement. The engine is imported at the first call, and not with the server."""

from typing import Any


def serve_placement(draw: Any, **how: Any) -> Any:
    from segue.recommend.placements import serving

    return serving.serve_placement(draw, **how)


def place_list(*arguments: Any) -> Any:
    from segue.recommend.placements import serving

    return serving.place_list(*arguments)
