"""A server's tracks, in one form whichever server listed them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from segue.core.errors import Invalid
from segue.core.values import MAX_DURATION_S, MAX_TAGS, name_from_tag
from segue.formats.histories.fields import ListenError, optional_amount, optional_mbid, play_time

PAGE = 500
MOST_TRACKS = 1_000_000
LONGEST_ID = 600
# With its three dashes.
LONGEST_ISRC = 15
FAVOURITE = 5
# What servers put where a file has no tag. Taken for a name, it would make one artist of all such files.
UNKNOWN = {
    "[unknown]",
    "[unknown artist]",
    "unknown artist",
    "[unknown album]",
    "[non-album tracks]",
    "unknown album",
}

Entry = dict[str, Any]


class CannotPage(Invalid):
    pass


@dataclass(frozen=True, slots=True)
class Track:
    remote_id: str
    # Of its names and length. By it a track is known again when its id changes.
    fingerprint: str
    # The fields of a song that the server gave.
    tags: Mapping[str, Any]
    # The server's id and name for each artist.
    artists: tuple[tuple[str, str], ...]
    plays: int
    played_at: int
    rating: int

    @property
    def tags_digest(self) -> str:
        return _digest(sorted(self.tags.items()))


def make_track(
    remote_id: str,
    given: Mapping[str, Any],
    *,
    artists: Iterable[tuple[Any, Any]],
    size: Any,
    plays: Any,
    played_at: Any,
    rating: int,
) -> Track:
    """`given` holds a server's values by the names of a song's fields. One that makes no sense is dropped."""
    tags = {field: value for field, raw in given.items() if (value := _READERS[field](raw))}
    # With no artist, "Track 1" of three minutes could be any song; the size tells them apart.
    identity = map(tags.get, ("artist", "title", "album", "mbid", "duration_s"))
    credited = ((as_id(artist), _known_name(name)) for artist, name in artists)
    return Track(
        remote_id=remote_id,
        fingerprint=_digest((*identity, None if "artist" in tags else size)),
        tags=tags,
        artists=tuple((artist, name) for artist, name in credited if artist and name),
        plays=int(optional_amount(plays) or 0),
        played_at=_time(played_at),
        rating=rating,
    )


def collect(url: str, pages: Iterable[Sequence[Track]], progress: Callable[[int], None]) -> list[Track]:
    """Each track once, in an order that does not depend on the server's."""
    tracks: dict[str, Track] = {}
    for page in pages:
        tracks |= {track.remote_id: track for track in page}
        _check_size(url, len(tracks))
        progress(len(tracks))
    alike = defaultdict(list)
    for track in tracks.values():
        alike[track.fingerprint].append(track)
    told_apart = (track for twins in alike.values() for track in _told_apart(twins))
    return sorted(told_apart, key=_oldest_first)


def pages_of(url: str, page_at: Callable[[int], list[Entry]], id_field: str) -> Iterator[list[Entry]]:
    """Servers cap the size of a page as they please, so only an empty one is the end."""
    offset, previous = 0, None
    while found := page_at(offset):
        if (ids := [entry.get(id_field) for entry in found]) == previous:
            raise CannotPage(f"{url} sends the same page at every offset, so it cannot be listed.")
        offset, previous = offset + len(found), ids
        _check_size(url, offset)
        yield found


def objects(value: Any) -> list[Entry]:
    """A list in an answer. Servers leave out an empty one, and old ones send a single item bare."""
    return [item for item in _listed(value) if isinstance(item, dict)]


def as_id(value: Any) -> str | None:
    """Ids are text, though some servers write them as numbers."""
    text = str(value) if isinstance(value, str | int) else ""
    return text if 0 < len(text) <= LONGEST_ID and text.isprintable() else None


def _told_apart(twins: list[Track]) -> list[Track]:
    """Two tracks of one album can share their names and length. All but the first add their place on it."""
    first = min(map(_place, twins))
    return [
        track
        if _place(track) == first
        else replace(track, fingerprint="{}-{}-{}".format(track.fingerprint, *_place(track)))
        for track in twins
    ]


def _place(track: Track) -> tuple[int, int]:
    return track.tags.get("disc", 1), track.tags.get("track", 0)


def _oldest_first(track: Track) -> tuple[Any, ...]:
    """A song takes its album from the first of its copies, which should be the original."""
    return track.tags.get("released", "9999"), track.tags.get("album", ""), _place(track), track.fingerprint


def _check_size(url: str, size: int) -> None:
    if size > MOST_TRACKS:
        raise Invalid(f"{url} lists more than {MOST_TRACKS:,} songs, which is the limit for a sync.")


def _digest(value: Any) -> str:
    return hashlib.blake2b(repr(value).encode(), digest_size=10).hexdigest()


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _name(value: Any) -> str | None:
    return name_from_tag(str(value)) if type(value) in (str, int) else None


def _known_name(value: Any) -> str | None:
    name = _name(value)
    return None if name is None or name.lower() in UNKNOWN else name


def _names(value: Any) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_known_name, _listed(value)))))[:MAX_TAGS]


def _number(value: Any) -> int:
    return int(optional_amount(value, most=9999) or 0)


def _day(value: Any) -> str | None:
    """From a year, or from a date and time."""
    try:
        day = date(year, 1, 1) if (year := _number(value)) else date.fromisoformat(str(value)[:10])
    except ValueError:
        return None
    return day.isoformat() if day.year >= 1000 else None


def _time(value: Any) -> int:
    try:
        return int(play_time(value, "played") or 0)
    except ListenError:
        return 0


_READERS: dict[str, Callable[[Any], Any]] = {
    "title": _name,
    **dict.fromkeys(("artist", "album", "album_artist", "composer"), _known_name),
    # One name alone is left to the rule that reads credits, as a server may not have split it.
    "artists": lambda value: names if len(names := _names(value)) > 1 else None,
    "genre_tags": _names,
    **dict.fromkeys(("track", "disc"), _number),
    "moods": lambda value: dict.fromkeys((mood.lower() for mood in _names(value)), 1.0),
    "isrc": lambda value: next((code for code in _names(value) if len(code) <= LONGEST_ISRC), None),
    "mbid": optional_mbid,
    "released": _day,
    "bpm": lambda value: optional_amount(value, most=1000),
    "duration_s": lambda value: optional_amount(value, most=MAX_DURATION_S),
}
