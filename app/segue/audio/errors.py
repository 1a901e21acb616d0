"""What can go wrong with audio, importable without the decoder or the runtime."""

from segue.core.errors import Invalid, Problem


class AudioError(Invalid):
    """The input cannot be analysed."""


class Unreadable(AudioError):
    """The file cannot be opened just now, which says nothing of what it holds."""


class Silence(AudioError):
    """The input is audio, and holds nothing but silence or faint hiss."""

    def __init__(self, duration_s: float) -> None:
        super().__init__(duration_s)  # So that it survives pickling, on its way from a decoder's process.
        self.duration_s = duration_s

    def __str__(self) -> str:
        return "the audio is silent"


class ModelError(Problem):
    """The model file or the requested device is unusable."""
