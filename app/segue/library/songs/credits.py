"""Which artists a credit names."""

import re
from collections.abc import Container, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from segue.library.songs.matching import GUESTS, digest, fold, may_have_notes, words_of

# By an alias's id, the name that it stands for.
Aliases = Mapping[int, str]

MOST_ARTISTS = 50
SURE_JOIN = re.compile(
    r"\s*[•;]\s*|\s+[/·|]\s+|(?:\s+|\s*[(\[])(?:feat\.|ft\.|(?:feat|ft|featuring|vs\.?) )\s*", re.I
)
# These also stand inside names, such as "Iron & Wine" and "Tyler, The Creator".
DOUBTFUL_JOIN = re.compile(
    r",\s+(?![js]r\b)(?:(?:&|and)\s+)?|\s+(?:&|\+|and|with|x|×)\s+|(?<=..\w)/(?=\w..)", re.I
)
BAND_OF_WORDS = re.compile(r"(?:[^\s,]+, )+[^\s,]+,? (?:&|and) \S+", re.I)
ARTICLE_LAST = re.compile(r"([^,]+), (the)", re.I)
BACKING_BAND = re.compile(r"(?:the|his|her|los|les|die) ", re.I)
NOBODY = {"", "unknown", "unknownartist", "variousartists", "various", "va"}


class Credit(NamedTuple):
    """One name, or several that a doubtful word joins."""

    name: str
    parts: tuple[str, ...]


@lru_cache(maxsize=50_000)
def artist_id(name: str) -> int:
    """Equal for "The A-Team", "A Team, The" and "ateam". 0 for what taggers write in place of a name."""
    folded = fold(_article_first(name))
    words = [word for word in words_of(folded) if word != "and"]
    key = "".join(words[1:] if words[:1] == ["the"] and words[1:] else words) or folded
    return 0 if key in NOBODY else digest(key)


def credits_of(song: Mapping[str, Any], aliases: Aliases) -> tuple[Credit, ...]:
    """From `artists` or else `artist`, and then the guests in the title."""
    if song.get("artists"):
        found = tuple(Credit(name, _parts(name)) for name in song["artists"] if artist_id(name))
    else:
        found = _read(song.get("artist") or "")
    if (title := song.get("title")) and may_have_notes(title):
        for guests in GUESTS.finditer(title):
            found += _read(guests["names"])
    if aliases:
        resolved = (_resolved(credit, aliases) for credit in found)
        found = tuple(credit for credit in resolved if artist_id(credit.name))
    return found[:MOST_ARTISTS]


def credited_names(song: Mapping[str, Any], aliases: Aliases, known: Container[int]) -> dict[int, str]:
    """By id, the main artist first. A doubtful credit is split where each part is a full name, or an artist
    whom the catalogue knows. A list of `artists` is taken as it is."""
    given = {artist_id(aliases.get(artist_id(name), name)) for name in song.get("artists") or ()}
    names: dict[int, str] = {}
    for name, parts in credits_of(song, aliases):
        apart = artist_id(name) not in given and all(
            artist_id(part) in known or (" " in part and not BACKING_BAND.match(part)) for part in parts
        )
        for artist in parts if apart else (name,):
            names.setdefault(artist_id(artist), artist)
    return names


@lru_cache(maxsize=50_000)
def part_ids(credits: tuple[Credit, ...]) -> tuple[int, ...]:
    return tuple(dict.fromkeys(artist_id(part) for credit in credits for part in credit.parts))[:MOST_ARTISTS]


@lru_cache(maxsize=50_000)
def _read(text: str) -> tuple[Credit, ...]:
    names = [name.strip() for name in SURE_JOIN.split(text)]
    # The bracket of "A (feat. B)" opened in the join.
    names[1:] = [name if "(" in name or "[" in name else name.rstrip(")]") for name in names[1:]]
    return tuple(Credit(name, _parts(name)) for name in map(_article_first, names) if artist_id(name))


@lru_cache(maxsize=50_000)
def _parts(name: str) -> tuple[str, ...]:
    name = _article_first(name)
    if BAND_OF_WORDS.fullmatch(name):
        return (name,)
    parts = tuple(part.strip() for part in DOUBTFUL_JOIN.split(name) if part.lower() != "the")
    return parts if parts and all(map(artist_id, parts)) else (name,)


def _resolved(credit: Credit, aliases: Aliases) -> Credit:
    if name := aliases.get(artist_id(credit.name)):
        return Credit(name, _parts(name))
    return Credit(credit.name, tuple(aliases.get(artist_id(part), part) for part in credit.parts))


def _article_first(name: str) -> str:
    return f"{found[2]} {found[1]}" if (found := ARTICLE_LAST.fullmatch(name.strip())) else name
