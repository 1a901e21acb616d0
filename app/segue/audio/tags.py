"""What an audio file says about itself."""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

from chardetng_py import detect

from segue.audio.decoder import AudioReader, open_audio
from segue.audio.tag_formats import RawTags, read_raw_tags
from segue.core.song_fields import SONG_FIELDS
from segue.core.values import MAX_ID_CHARS, UUID, name_from_tag

_FINGERPRINT_BYTES = 1 << 18
_FINGERPRINT_PACKETS = 384  # Ten seconds of MP3.
_MOST_VALUES = 50
_MOST = {field.name: field.most for field in SONG_FIELDS}

# What taggers call each field, the most certain name first.
_NAMES = {
    "artist": "artist artists author albumartist",
    "title": "title",
    "album": "album",
    "album_artist": "albumartist",
    "composer": "composer",
    "genre_tags": "genre",
    "moods": "mood tmoo",
    "track": "track tracknumber partnumber",
    "disc": "disc discnumber partofset",
    "bpm": "bpm tbpm tempo",
    "isrc": "isrc tsrc",
    "mbid": "musicbrainztrackid ufid ufi",
    "original_date": "originaldate tdor originalreleasetime originalyear tory tor originalreleaseyear",
    "date": "date year datereleased releasedate tdrl",
}
_WORDED = ("artist", "title", "album", "album_artist", "composer", "genre_tags", "moods")
# Western names have the odd accent. A run of them is another script, or UTF-8, that was read as Latin-1.
_ACCENT_RUN = re.compile("[\x80-\xff]{3}")
_MISREAD = re.compile(f"{_ACCENT_RUN.pattern}|[\xc2-\xf4][\x80-\xbf]|[\x80-\x9f]")
_ISRC = re.compile(r"[A-Z]{2}[A-Z0-9]{3}\d{7}")
_NO_GENRE = ("other", "unknown")


@dataclass(frozen=True)
class Tags:
    fields: dict[str, Any]
    """Song fields, always the same ones, each None where the file does not say."""
    fingerprint: str
    """Of the coded audio, so the same after a move or a change of tags."""
    doubt: str | None
    """Why the names may be wrong."""


def read_tags(path: Path) -> Tags:
    """Raises `AudioError` where the file is not audio."""
    with open_audio(path) as audio, path.open("rb") as file:
        found = read_raw_tags(file, audio.tags)
        duration_s, fingerprint = audio.duration_s, _fingerprint(audio)
    words, doubt = _words(found)
    mbids = (text.strip().lower() for text in _all(found, "mbid"))
    isrcs = (_ISRC.match(text.replace("-", "").strip().upper()) for text in _all(found, "isrc"))
    fields = {
        **_credit(words["artist"]),
        "title": next(iter(words["title"]), None),
        "album": next(iter(words["album"]), None),
        "album_artist": _credit(words["album_artist"])["artist"],
        "composer": name_from_tag(", ".join(words["composer"])),
        "genre_tags": [name for name in _labels(words["genre_tags"]) if name.lower() not in _NO_GENRE]
        or None,
        "moods": {name.lower(): 1.0 for name in _labels(words["moods"])} or None,
        "track": int(_number(found, "track")) or None,
        "disc": int(_number(found, "disc")) or None,
        "bpm": _number(found, "bpm") or None,
        "released": _day(_all(found, "original_date")) or _day(_all(found, "date")),
        "isrc": next((isrc[0] for isrc in isrcs if isrc), None),
        "mbid": next((mbid[0] for mbid in map(UUID.match, mbids) if mbid), None),
        "duration_s": round(duration_s, 3) or None,
    }
    return Tags(fields, fingerprint, doubt)


def _lists(found: list[RawTags], field: str) -> Iterator[list[str]]:
    return (tags[name][:_MOST_VALUES] for name in _NAMES[field].split() for tags in found if name in tags)


def _all(found: list[RawTags], field: str) -> list[str]:
    return [text for texts in _lists(found, field) for text in texts]


def _words(found: list[RawTags]) -> tuple[dict[str, list[str]], str | None]:
    """Each worded field's values from the first set of tags that has it, and any doubt about them."""
    raw = {
        field: next((texts for texts in _lists(found, field) if "".join(texts).strip()), [])
        for field in _WORDED
    }
    doubt, everything = None, [text for texts in raw.values() for text in texts]
    # Old tags name no encoding, and many were written in their owner's.
    narrow = {text: text.encode("latin-1") for text in everything if text and max(text) <= "\xff"}
    if any(map(_MISREAD.search, narrow)):
        encoding = detect(b" ".join(narrow.values()), allow_utf8=True)
        recoded = {text: content.decode(encoding, errors="replace") for text, content in narrow.items()}
        raw = {field: [recoded.get(text, text) for text in texts] for field, texts in raw.items()}
        western = encoding.lower() == "windows-1252" and not any(map(_ACCENT_RUN.search, narrow))
        if encoding.lower() != "utf-8" and not western:
            doubt = (
                f"Its tags name no encoding, and were read as {encoding}. If they look wrong, tag it again."
            )
    words = {}
    for field, texts in raw.items():
        names = dict.fromkeys(filter(None, (name_from_tag(text.replace("\ufeff", "")) for text in texts)))
        words[field] = [name for name in names if "\ufffd" not in name]
        if len(words[field]) < len(names):
            doubt = "Tags in an unknown encoding were left out. Tag it again."
    return words, doubt


def _credit(values: list[str]) -> dict[str, Any]:
    """Picard writes the credit as it is shown and then each artist, and tinytag gives them as one list."""
    if len(values) < 2:
        return {"artist": next(iter(values), None), "artists": None}
    for credit in values:
        others = [value for value in values if value != credit]
        # ID3v2.3 has no lists, so there the artists are joined.
        names = others if len(others) > 1 else [name.strip() for name in re.split("[;/]", others[0])]
        if len(names) > 1 and all(name and name in credit for name in names):
            return {"artist": credit, "artists": [name[:MAX_ID_CHARS] for name in names]}
    return {"artist": name_from_tag(", ".join(values)), "artists": [name[:MAX_ID_CHARS] for name in values]}


def _labels(values: list[str]) -> list[str]:
    """Split as Navidrome splits them, so that a file and its track on a server agree."""
    labels = (label.strip(" &")[:MAX_ID_CHARS] for value in values for label in re.split("[;/,]", value))
    return list(dict.fromkeys(filter(None, labels)))[:_MOST_VALUES]


def _number(found: list[RawTags], field: str) -> float:
    """The 3 of "3/12", or else 0."""
    matches = (
        re.match(r"\s*([0-9]{1,9}(?:\.[0-9]+)?)", text.replace(",", ".")) for text in _all(found, field)
    )
    numbers = (float(match[1]) for match in matches if match)
    return next((number for number in numbers if 0 < number <= (_MOST[field] or 0)), 0)


def _day(texts: list[str]) -> str | None:
    """Tags give a day, a month or only a year; the last two stand for their first day."""
    days = []
    for text in texts:
        if parts := re.match(r"\s*([12][0-9]{3})(?:[-./]?([01][0-9])(?:[-./]?([0-3][0-9]))?)?", text):
            try:
                days.append(date(*(int(part or 1) or 1 for part in parts.groups())))
            except ValueError:
                days.append(date(int(parts[1]), 1, 1))
    # One tag may have only the year of a day that another gives in full.
    return str(max(day for day in days if day.year == days[0].year)) if days else None


def _fingerprint(audio: AudioReader) -> str:
    """Repeated packets count once, so that leading silence does not make two songs alike."""
    distinct: dict[bytes, None] = {}
    size = 0
    for packet in audio.coded_packets():
        size += 0 if packet in distinct else len(packet)
        distinct[packet] = None
        if size >= _FINGERPRINT_BYTES or len(distinct) >= _FINGERPRINT_PACKETS:
            break
    return hashlib.blake2b(b"".join(distinct), digest_size=16).hexdigest()
