"""What can go wrong with audio, importable without the decoder or the runtime."""

from segue.core.errors import Invalid, Problem


class AudioError(Invalid):
    """The input cannot be analysed."""


class ModelError(Problem):
    """The model file or the requested device is unusable."""
