"""JSON can spell half a character, which no database stores."""

import re

SURROGATE = re.compile("[\ud800-\udfff]")


def well_formed(text: str) -> str:
    return text if text.isascii() else SURROGATE.sub("\ufffd", text)
