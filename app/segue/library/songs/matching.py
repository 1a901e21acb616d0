"""Spellings of a name, reduced to what they have in common."""

import hashlib
import re
import unicodedata
from functools import lru_cache
from itertools import filterfalse

# Latin, Greek and Cyrillic accents, and characters that show as nothing. Marks in other scripts, such as
# Japanese voicing, make another letter.
UNSEEN = re.compile("[\u0300-\u036f\xad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")
# Letters that Unicode does not split into a base and an accent.
PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"}
)
DASHES = re.compile("[\u2010-\u2015]")
# Guests run to the next bracket or dash, where a note such as "Live" may begin. Without a name after it,
# "feat" may be part of one, as in "Little Feat".
_GUEST_NAMES = r"(?P<names>(?:(?! - )[^()\[\]])*)"
GUESTS = re.compile(
    rf"(?:(?<=[(\[])(?:feat|ft|featuring)\b\.?| (?:feat\.|ft\.|(?:feat|ft|featuring) (?=\w))){_GUEST_NAMES}",
    re.I,
)
# A guest in "Song (with Ana)", but a version in "Suite (with strings)".
COMPANY = re.compile(rf"(?<=[(\[])with\b{_GUEST_NAMES}", re.I)
_NOTE_START = r"(?:(?<=[(\[,;/])|(?<= -)) ?"
RELEASE_NOTE = re.compile(
    rf"{_NOTE_START}(?:(?:\d{{4}} (?:- )?)?(?:digital(?:ly)? )?re-?master(?:ed)?"
    r"(?: version)?(?:,? (?:in )?\d{4})?(?: version)?\b"
    r"|(?:(?:single|album|lp) version|explicit(?: album)?(?: version)?)(?= ?(?:$|[()\[\],;/-])))"
)
NOTE_MARK = re.compile(r"[(\[,;/-]| [fF](?:[eE][aA])?[tT]")
EDITION = re.compile(
    r" ?[(\[][^()\[\]]*\b(?:edition|version|deluxe|expanded|bonus|reissue|(?:disc|cd) ?\d+)\b[^()\[\]]*[)\]]"
    r"| - (?:single|ep)$"
)
SUBTITLE = re.compile(r" \([^()]*\)$")
APOSTROPHES_AND_STOPS = re.compile(r"['’‘`.]")
ASCII_PUNCTUATION = re.compile(r"[!\"#%&'()*,\-./:;?@\[\\\]_{}]")
MOST_SEARCH_WORDS = 20


@lru_cache(maxsize=1000)
def digest(text: str) -> int:
    """Stands for the text in a column or an array. No text is 0."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=7).digest()) if text else 0


@lru_cache(maxsize=1000)
def fold(text: str) -> str:
    """Without case, accents or extra space."""
    if not text.isascii():
        text = UNSEEN.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(PLAIN_LETTERS)
        text = DASHES.sub("-", text)
    return " ".join(text.lower().split())


def may_have_notes(name: str) -> bool:
    """Most names have none, and this is far quicker than looking for them."""
    return bool(NOTE_MARK.search(name))


def words_of(folded: str) -> list[str]:
    if folded.replace(" ", "").isalnum():
        return folded.split()
    text = APOSTROPHES_AND_STOPS.sub("", folded).replace("&", " and ")
    if text.isascii():
        return ASCII_PUNCTUATION.sub(" ", text).split()
    return "".join(" " if unicodedata.category(letter)[0] == "P" else letter for letter in text).split()


@lru_cache(maxsize=50_000)
def name_key(name: str) -> str:
    """A name less guests, punctuation and notes such as "Remastered". "Live" and "Remix" stay."""
    folded = fold(name)
    core = (
        RELEASE_NOTE.sub("", GUESTS.sub(" ", COMPANY.sub(" ", folded))) if may_have_notes(folded) else folded
    )
    # Some names are nothing but punctuation.
    return " ".join(words_of(core)) or folded


@lru_cache(maxsize=10_000)
def album_key(name: str) -> str:
    """Editions of an album are one album. Empty for what taggers write in place of a name."""
    key = name_key(EDITION.sub("", fold(name)) or name)
    return "" if key in ("unknown", "unknown album", "non album tracks") else key


@lru_cache(maxsize=10_000)
def label_key(label: str) -> str:
    """A genre or a mood: "Hip-Hop", "hip hop" and "hiphop" are one."""
    return "".join(word for word in words_of(fold(label)) if word != "and") or fold(label)


def recording_key(artist: str | None, title: str | None) -> str | None:
    """A digest of two names, for ids and for telling a repeated listen. None where one is missing."""
    names = name_key(artist or ""), name_key(title or "")
    return hashlib.blake2b("\n".join(names).encode(), digest_size=12).hexdigest() if all(names) else None


def searchable(*names: str | None) -> str:
    """The words as they are spelled and without their punctuation, so that "acdc" finds "AC/DC"."""
    words = dict.fromkeys(fold(" ".join(filter(None, names))).split())
    bare = ["".join(words_of(word)) for word in filterfalse(str.isalnum, words)]
    return " ".join(words | dict.fromkeys(bare))


def search_words(query: str) -> list[str]:
    """What `searchable` text must all hold. Punctuation counts only where there is nothing else."""
    folded = fold(query)
    return (words_of(folded.replace("&", " ")) or folded.split())[:MOST_SEARCH_WORDS]
