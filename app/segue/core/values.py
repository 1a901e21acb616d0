"""What songs and plays may hold, whether they come by the API, in a file, in tags or from another server."""

import re
import unicodedata

MAX_ID_CHARS = 256
MAX_TEXT_CHARS = 1000
MAX_URL_CHARS = 4000
MAX_TAGS = 500
MAX_DIMS = 4096
MAX_DURATION_S = 1_000_000
MAX_COUNT = 1_000_000_000
SKIP_UNDER_MS = 30_000

UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")
_SURROGATE = re.compile("[\ud800-\udfff]")


def one_line(text: str) -> str:
    """With nothing that a terminal or a playlist would obey, and no NUL, which PostgreSQL cannot store."""
    return _CONTROLS.sub(" ", text)


def well_formed(text: str) -> str:
    """JSON can spell half a character, which no database stores."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def tidy_name(text: str) -> str:
    """An artist, title or album: one line, composed as most keyboards type it."""
    return unicodedata.normalize("NFC", one_line(well_formed(text)).replace("\xa0", " ").strip())


def name_from_tag(text: str) -> str | None:
    """A tag that is too long is cut, since refusing it would lose the whole song."""
    return tidy_name(text)[:MAX_TEXT_CHARS].rstrip() or None
