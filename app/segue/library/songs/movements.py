"""Telling from its title that a song is one movement of a classical work."""

import re
from functools import lru_cache
from typing import NamedTuple

_TEMPO = (
    r"(?:adagi|allegr|andant|largh|scherz|prest|vivac|menuet|minuet|moderat|saraband|gavott|pr[eé]lud)\w+"
    r"|scherzo|menuet|minuet|largo|lento|grave|rondo|finale|allemande|courante|gigue|bourr[eé]e|molto|poco"
)
_FORM = r"symphon\w+|sinfoni\w+|concerto|konzert|sonat\w+|quartet\w*|quintet\w*|trio|suite|partita|serenade"
_CATALOGUE = r"(?:op|opus|bwv|hwv|rv|kv?|d|hob|woo)\b\.? ?[0-9ivx]+\b"
_NUMERAL = r"(?P<numeral>[ivx]{1,6}|[0-9]{1,2})"

_NAMES_A_WORK = re.compile(rf"\b(?:{_FORM}|{_CATALOGUE})\b", re.I)
_NAMES_A_NUMBERED_WORK = re.compile(rf"\b(?:(?:{_FORM})\b.*(?:[0-9]|\bin [a-g]\b)|{_CATALOGUE})", re.I)
# Where a movement's own name begins: "II. Andante", "2nd movement", "Mvt. 2" or "Andante".
_PART = re.compile(
    rf"(?:^|[:,(] ?| [-–—] )(?:{_NUMERAL}(?:[.:)] | - )(?P<tempo>(?:{_TEMPO})\b)?|(?:{_TEMPO})\b)"
    r"|\b(?P<ordinal>[0-9])(?:st|nd|rd|th|\.) (?:movement|mvt|mov|satz)\b"
    r"|\b(?:movement|mvt|mov)\.? (?P<after>[ivx]{1,4}|[0-9])\b",
    re.I,
)
_ROMAN = {"i": 1, "v": 5, "x": 10}


class Movement(NamedTuple):
    work: str  # "?" where the title names only the movement
    number: int  # 0 where the title gives none


@lru_cache(maxsize=2000)
def movement_of(title: str | None) -> Movement | None:
    """A numeral alone, or a word such as "Adagio" alone, is not enough: pop songs have those too."""
    for part in _PART.finditer(title or ""):
        work = part.string[: part.start()].strip(" :,(-")
        numeral = part["numeral"] or part["ordinal"] or part["after"]
        names_a_work = _NAMES_A_WORK if numeral else _NAMES_A_NUMBERED_WORK
        # A title that begins with digits may only be repeating its track's number.
        numbered_tempo = part["tempo"] and (work or not numeral.isdigit())
        if numbered_tempo or part["ordinal"] or names_a_work.search(work):
            return Movement(work.casefold() or "?", _number(numeral or "0"))
    return None


def _number(numeral: str) -> int:
    if numeral.isdigit():
        return int(numeral)
    values = [_ROMAN.get(letter, 1) for letter in numeral.lower()]
    return sum(
        -value if value < after else value for value, after in zip(values, [*values[1:], 0], strict=True)
    )
