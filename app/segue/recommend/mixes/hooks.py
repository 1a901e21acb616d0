"""What mixes ask of the layers above them. `segue.server.wiring` sets it."""

from collections.abc import Callable
from typing import Any

# Takes a placement's name, the listener, the options, and a function that makes the list from options.
place_list: Callable[..., Any]
