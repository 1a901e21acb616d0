"""Segue: the API, its services and the command line. `Recommender` is the only public import."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from segue.admin.evaluation.recommender import Recommender

__all__ = ["Recommender"]


def __getattr__(name: str) -> Any:
    """The engine takes a second to import, and every command imports this package."""
    if name != "Recommender":
        raise AttributeError(f"module 'segue' has no attribute {name!r}")
    from segue.admin.evaluation.recommender import Recommender

    return Recommender
