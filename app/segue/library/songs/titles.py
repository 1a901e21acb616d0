"""Titles that one artist gives to many pieces."""

import re

_PIECES = (
    "intro introduction outro interlude intermission untitled unknown skit track piste pista titel "
    "audiotrack chapter part pt movement mvt mov hidden bonus instrumental reprise prologue epilogue "
    "overture ouverture prelude preludio praeludium postlude finale coda theme titles credits "
    "improvisation variation variations aria recitative recitativo chorale fugue fuga toccata scherzo "
    "minuet menuet menuetto minuetto trio rondo rondeau romanze romanza intermezzo sinfonia cadenza "
    "allemande courante sarabande gigue gavotte bourree siciliana siciliano kyrie sanctus benedictus "
    "agnus allegro allegretto andante andantino adagio adagietto largo larghetto lento grave moderato "
    "presto prestissimo vivace tempo maestoso "
)
_QUALIFIERS = (
    "no nr the main opening end audio in di de e ed ma non troppo tanto con brio moto fuoco spirito molto "
    "assai un poco piu quasi alla cantabile sostenuto espressivo agitato grazioso giocoso appassionato "
    "spiritoso scherzando marcia dei a b c d f g flat sharp major minor one two three four "
)
PIECES = frozenset(_PIECES.split())
QUALIFIERS = frozenset(_QUALIFIERS.split())
NUMERAL = re.compile(r"\d+(?:st|nd|rd|th)?|[ivx]+")
NUMBERED_MOVEMENT = re.compile(r"[IVX]+\. |(?:0\d|[IVX]+)$")


def is_generic(title: str, key: str) -> bool:
    """Such as "Intro", "Track 01" or "II. Andante". `key` is the title's `name_key`."""
    words = {word.rstrip("0123456789") or word for word in key.split()}
    if words & PIECES and all(NUMERAL.fullmatch(word) for word in words - PIECES - QUALIFIERS):
        return True
    return bool(NUMBERED_MOVEMENT.match(title))
