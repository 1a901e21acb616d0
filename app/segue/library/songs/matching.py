"""When two spellings of an artist and a title mean the same recording."""

import hashlib
import re
import unicodedata
from functools import lru_cache

# Latin, Greek and Cyrillic accents. Marks in other scripts, such as Japanese voicing, make another letter.
ACCENTS = re.compile("[\u0300-\u036f]")
# Letters that Unicode does not split into a base and an accent.
PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)

DASHES = re.compile("[\u2010-\u2015]")

# Guests run to the next bracket or dash, where a note such as "Live" may begin.
BRACKETED_GUESTS = re.compile(r"(?<=[(\[])(?:feat|ft|featuring|with)\b(?:(?! - )[^()\[\]])*")
# Without its full stop, "feat" may be part of the name, as in "Little Feat".
TRAILING_GUESTS = re.compile(r" (?:feat\.|ft\.|(?:feat|ft|featuring) (?=\w))(?:(?! - )[^()\[\]])*")
REMASTER = re.compile(
    r"(?:(?<=[(\[,;/])|(?<= -)) ?(?:\d{4} (?:- )?)?(?:digital(?:ly)? )?re-?master(?:ed)?"
    r"(?: version)?(?:,? (?:in )?\d{4})?(?: version)?\b"
)
APOSTROPHES_AND_STOPS = re.compile(r"['’‘`.]")


def fold(text: str) -> str:
    """Without case, accents or extra space."""
    plain = ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(PLAIN_LETTERS)
    return " ".join(plain.split())


@lru_cache(maxsize=50_000)
def name_key(name: str) -> str:
    """An artist or a title, less guests, remaster notes and punctuation. "Live" and "Remix" stay."""
    folded = DASHES.sub("-", fold(name))
    core = REMASTER.sub("", TRAILING_GUESTS.sub(" ", BRACKETED_GUESTS.sub(" ", folded)))
    core = APOSTROPHES_AND_STOPS.sub("", core).replace("&", " and ")
    words = "".join(" " if unicodedata.category(letter)[0] == "P" else letter for letter in core).split()
    # Some names are nothing but punctuation.
    return " ".join(words) or folded


def recording_key(artist: str | None, title: str | None) -> str | None:
    """Equal for copies of one recording. None where a name is missing, as nothing can then be said."""
    names = name_key(artist or ""), name_key(title or "")
    return hashlib.blake2b("\n".join(names).encode(), digest_size=12).hexdigest() if all(names) else None
