"""The network that this worker process runs."""

from functools import cache

from segue.audio.model import GenreModel, analyser_name
from segue.core.settings import get_settings


@cache
def get_model() -> GenreModel:
    return GenreModel(get_settings().model, get_settings().device)


def get_analyser() -> str:
    """What `songs.analysed_by` says of an analysis that is up to date."""
    return analyser_name(get_settings().model)
