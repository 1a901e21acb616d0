"""What lists ask of the layers above them. `segue.server.wiring` sets it."""

from collections.abc import Callable
from typing import Any

on_lost_snapshot: Callable[[], None]
# Takes a `Draw` whose options name a placement, and the arguments of its `answer`.
serve_placement: Callable[..., Any]
