"""What can go wrong with audio, importable without the decoder or the runtime."""


class AudioError(ValueError):
    """The input cannot be analysed. The message names the cause and is meant for the user."""


class ModelError(RuntimeError):
    """The model file or the requested device is unusable."""
