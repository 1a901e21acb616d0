"""The tags in a file, whatever kind it keeps, as lists of text under plain names."""

import re
import struct
from collections.abc import Iterator, Mapping
from io import SEEK_END, BytesIO
from typing import Any, BinaryIO

from tinytag import TinyTag, TinyTagException

RawTags = dict[str, list[str]]
"""By name, in lower case and without punctuation."""

MAX_TAG_BYTES = 1 << 24
MOST_CHUNKS = 200
ID3V1_BYTES = 128
APE_FOOTER = struct.Struct("<8s4xII12x")
RIFF_NAMES = {b"INAM": "title", b"IART": "artist", b"IPRD": "album", b"IGNR": "genre", b"IMUS": "composer"}


def read_raw_tags(file: BinaryIO, from_decoder: Mapping[str, str]) -> list[RawTags]:
    """Each set of tags in the file, the most trusted first.

    tinytag reads every value of a tag, where FFmpeg may keep only the first. FFmpeg knows more formats.
    """
    start = file.read(28)
    chunks = dict(_chunks(file, start))
    # tinytag would mix a WAV's or an AIFF's ID3 tag with its older, poorer ones, and knows no DSF.
    id3 = [_tinytag(BytesIO(chunks[b"ID3 "]))] if b"ID3 " in chunks else []
    usual, ape = _tinytag(file), _ape(file)
    # Without ID3v2, what tinytag finds beside an APE tag is ID3v1, which cuts names short.
    both = [usual, ape] if start.startswith(b"ID3") else [ape, usual]
    return [*id3, _riff_info(chunks.get(b"LIST", b"")), *both, _plain(from_decoder)]


def _plain(tags: Mapping[str, Any]) -> RawTags:
    plain: RawTags = {}
    for name, values in tags.items():
        texts = [values] if isinstance(values, str) else values if isinstance(values, list) else []
        key = re.sub(r"^wm/|[\W_]", "", name.lower())
        plain.setdefault(key, []).extend(part for text in texts for part in text.split("\0"))
    return plain


def _tinytag(file: BinaryIO) -> RawTags:
    file.seek(0)
    try:
        return _plain(TinyTag.get(file_obj=file, duration=False).as_dict())
    except TinyTagException:
        return {}


def _chunks(file: BinaryIO, start: bytes) -> Iterator[tuple[bytes, bytes]]:
    """The chunks of a WAV, AIFF or DSF file that hold tags."""
    if start.startswith(b"DSD ") and 0 < (place := int.from_bytes(start[20:28], "little")) < 1 << 62:
        file.seek(min(place, file.seek(0, SEEK_END)))
        yield b"ID3 ", file.read(MAX_TAG_BYTES)
    elif start.startswith((b"RIFF", b"FORM")):
        file.seek(12)
        for name, size in _chunk_heads(file, ">" if start.startswith(b"FORM") else "<"):
            if name.upper() == b"ID3 " or (name == b"LIST" and file.read(4) == b"INFO"):
                yield name.upper(), file.read(min(max(0, size - 4 * (name == b"LIST")), MAX_TAG_BYTES))


def _chunk_heads(file: BinaryIO, byte_order: str) -> Iterator[tuple[bytes, int]]:
    """Each chunk's name and size, with the file at its content."""
    for _ in range(MOST_CHUNKS):
        if len(head := file.read(8)) < 8:
            return
        name, size = struct.unpack(f"{byte_order}4sI", head)
        following = file.tell() + size + size % 2
        yield name, size
        file.seek(following)


def _riff_info(content: bytes) -> RawTags:
    """Windows writes these in its own code page. Read as Latin-1, as ID3v1 is, no byte of them is lost."""
    file = BytesIO(content)
    names = ((RIFF_NAMES[name], size) for name, size in _chunk_heads(file, "<") if name in RIFF_NAMES)
    return _plain({name: file.read(size).decode("latin-1") for name, size in names})


def _ape(file: BinaryIO) -> RawTags:
    """APEv2, which tinytag never reads, and FFmpeg not in an MP3. It ends a file, before any ID3v1."""
    size = file.seek(0, SEEK_END)
    for end in (size, size - ID3V1_BYTES):
        if end < APE_FOOTER.size:
            break
        file.seek(end - APE_FOOTER.size)
        mark, length, count = APE_FOOTER.unpack(file.read(APE_FOOTER.size).ljust(APE_FOOTER.size))
        if mark == b"APETAGEX" and APE_FOOTER.size <= length <= min(end, MAX_TAG_BYTES):
            file.seek(end - length)
            return _plain(dict(_ape_items(file.read(length - APE_FOOTER.size), min(count, MOST_CHUNKS))))
    return {}


def _ape_items(items: bytes, count: int) -> Iterator[tuple[str, str]]:
    place = 0
    for _ in range(count):
        if (name_end := items.find(b"\0", place + 8)) < 0:
            return
        size, flags = struct.unpack_from("<II", items, place)
        name, place = items[place + 8 : name_end], name_end + 1 + size
        # These two bits mark a picture or a link.
        if not flags & 0b110:
            yield name.decode("latin-1"), items[name_end + 1 : place].decode(errors="replace")
