"""The network that this worker process runs."""

from functools import cache

from segue.audio.model import GenreModel
from segue.core.settings import get_settings


@cache
def get_model() -> GenreModel:
    return GenreModel(get_settings().model, get_settings().device)
