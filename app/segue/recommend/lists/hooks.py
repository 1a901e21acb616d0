"""What lists ask of the layers above them. `segue.server.wiring` sets it."""

from collections.abc import Callable

on_lost_snapshot: Callable[[], None]
