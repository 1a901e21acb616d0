"""What an audio file says about itself."""

import hashlib
import re
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from segue.audio.decoder import AudioReader, open_audio
from segue.core.values import UUID, name_from_tag

_FINGERPRINT_BYTES = 1 << 18
_FINGERPRINT_PACKETS = 384  # Ten seconds of MP3.
_MAX_ID3_BYTES = 1 << 24
# The body of ID3's UFID frame, where Picard puts the recording's id. FFmpeg skips that frame.
_UFID = re.compile(rb"http://musicbrainz\.org\0([0-9a-f-]{36})")


@dataclass(frozen=True)
class Tags:
    artist: str | None
    title: str | None
    album: str | None
    released: date | None
    mbid: str | None
    duration_s: float | None
    fingerprint: str  # Of the coded audio, so the same after a move or a change of tags.


def read_tags(path: Path) -> Tags:
    """Raises `AudioError` where the file is not audio."""
    with open_audio(path) as audio:

        def tag(*names: str) -> str | None:
            return next(filter(None, (name_from_tag(audio.tags.get(name, "")) for name in names)), None)

        mbid = UUID.match(
            (tag("musicbrainz_trackid", "musicbrainz track id") or _id3_mbid(path) or "").lower()
        )
        return Tags(
            artist=tag("artist", "album_artist", "author"),
            title=tag("title"),
            album=tag("album"),
            released=_release_date(tag("date", "year") or ""),
            mbid=mbid[0] if mbid else None,
            duration_s=audio.duration_s or None,
            fingerprint=_fingerprint(audio),
        )


def _release_date(text: str) -> date | None:
    """Tags give a day, a month or only a year; the last two stand for their first day."""
    for candidate in (text[:10], f"{text[:7]}-01", f"{text[:4]}-01-01"):
        try:
            return date.fromisoformat(candidate)
        except ValueError:
            continue
    return None


def _id3_mbid(path: Path) -> str | None:
    with path.open("rb") as file:
        header = file.read(10)
        if not header.startswith(b"ID3"):
            return None
        size = sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:])))
        match = _UFID.search(file.read(min(size, _MAX_ID3_BYTES)))
    return match[1].decode() if match else None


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
