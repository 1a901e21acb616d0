"""Why a clip could not be had. Messages name the host but never the URL, which may hold a secret."""

from segue.core.errors import Invalid


class FetchError(Invalid):
    """Trying again at once would not help."""


class NoClip(FetchError):
    """The other side answered, and has no such clip."""


class TryAgain(FetchError):
    """The other side is busy or out of reach."""
