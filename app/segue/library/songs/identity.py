"""The one comparison that says what is the same recording, for songs, files, tracks, clips and listens.

Wrongly keeping two songs apart costs a repeat. Wrongly joining them hides music, so doubt keeps them apart.
"""

from collections.abc import Mapping
from operator import mul
from typing import Any, NamedTuple, Self

from segue.library.songs.credits import Aliases, artist_id, credits_of, part_ids
from segue.library.songs.matching import COMPANY, SUBTITLE, album_key, digest, fold, may_have_notes, name_key
from segue.library.songs.titles import is_generic

IDENTIFYING = ("artist", "artists", "title", "album", "mbid", "isrc", "duration_s", "track", "disc")
SAME_LENGTH_S = 5
# Servers give whole seconds.
SAME_TRACK_S = 1
# Releases of one MusicBrainz recording can differ by a fade or a gap.
SAME_MBID_LENGTH_S = 30
# On 99 of GTZAN's validation clips, a clip's two halves were never less alike, and 95% of other pairs were.
SAME_SOUND_COSINE = 0.6


class Identity(NamedTuple):
    """What a description says of a recording. Names are digests, and 0 or None is unknown."""

    artists: tuple[int, ...]  # every part of every credit, the main artist first
    company: tuple[int, ...]  # from "(with ...)" in the title
    credit: int  # all of them as one name
    title: int
    stem: int  # the title less a last bracket, where Navidrome's listings put the subtitle tag
    spelling: int  # of the title with its notes and guests

    generic: bool
    album: int
    mbid: str | None
    isrc: str | None
    duration_s: float | None
    track: int | None
    disc: int | None
    # The network's embedding, of length 1. It is not stored here.
    sound: tuple[float, ...] = ()

    @classmethod
    def of(cls, song: Mapping[str, Any], aliases: Aliases) -> Self:
        """From any of the `IDENTIFYING` fields."""
        title, credits = song.get("title") or "", credits_of(song, aliases)
        key, album = name_key(title), digest(album_key(song.get("album") or ""))
        company = COMPANY.search(title) if may_have_notes(title) else None
        return cls(
            # With no artist, only the album says whose "Track 01" it is.
            artists=part_ids(credits) or ((album,) if album else ()),
            credit=artist_id(" ".join(credit.name for credit in credits)),
            title=_title_digest(key),
            stem=_title_digest(name_key(SUBTITLE.sub("", title))) if title.endswith(")") else 0,
            spelling=digest(fold(title)),
            company=part_ids(credits_of({"artist": company["names"]}, aliases)) if company else (),
            generic=not credits or is_generic(title, key),
            album=album,
            mbid=(song.get("mbid") or "").lower() or None,
            isrc=(song.get("isrc") or "").replace("-", "").upper() or None,
            duration_s=float(song.get("duration_s") or 0) or None,
            track=song.get("track") or None,
            disc=song.get("disc") or None,
        )

    @classmethod
    def load(cls, stored: list[Any]) -> Self:
        return cls._make((tuple(stored[0]), tuple(stored[1]), *stored[2:], ()))

    def stored(self) -> list[Any]:
        return [list(self.artists), list(self.company), *self[2:-1]]

    def lookup(self, artist: int) -> int | None:
        """What `credits` holds for this title by one artist."""
        return artist ^ self.title if artist and self.title else None

    def lookups_by_artist(self) -> dict[int, int | None]:
        found = {
            artist: self.lookup(artist) for artist in dict.fromkeys((*self.artists, self.credit)) if artist
        }
        if self.artists and self.stem not in (0, self.title):
            found[self.stem] = self.artists[0] ^ self.stem
        return found

    def lookups(self) -> set[int]:
        return set(filter(None, self.lookups_by_artist().values()))


def same_recording(first: Mapping[str, Any], second: Mapping[str, Any]) -> bool:
    return are_copies(Identity.of(first, {}), Identity.of(second, {}))


def are_copies(a: Identity, b: Identity) -> bool:
    gap_s = _gap_s(a, b)
    if a.mbid and b.mbid:
        return a.mbid == b.mbid and (gap_s or 0) <= SAME_MBID_LENGTH_S
    if not (a.title and _same_artists(a, b)) or (gap_s or 0) > SAME_LENGTH_S:
        return False
    if a.sound and b.sound and sum(map(mul, a.sound, b.sound)) < SAME_SOUND_COSINE:
        return False
    if a.title != b.title:
        return (
            _differ_by_subtitle(a, b) and _agreement(a.track, b.track) > 0 and _agreement(a.disc, b.disc) >= 0
        )
    same_album = _agreement(a.album, b.album) > 0
    if same_album and min(_agreement(a.track, b.track), _agreement(a.disc, b.disc)) < 0:
        return False
    if _agreement(a.isrc, b.isrc) > 0:
        return True
    if a.generic or b.generic:
        same_length = bool(a.duration_s or b.duration_s) and (gap_s or 0) <= SAME_TRACK_S
        return same_album and (same_length or _agreement(a.track, b.track) > 0)
    return gap_s is not None or (_credits_company(a, b) and _credits_company(b, a))


def may_be_listen_of(listen: Identity, song: Identity) -> bool:
    """For a song that shares the listen's MusicBrainz id, or its title and an artist. Services report other
    releases' albums, lengths and ids, so these rule a song out only where its title says little."""
    if _agreement(listen.mbid, song.mbid) > 0:
        return True
    if listen.title != song.title:
        return _differ_by_subtitle(listen, song)
    return not listen.generic or min(likeness(listen, song)) >= 0


def likeness(a: Identity, b: Identity) -> tuple[int, ...]:
    """Orders the songs that a description may mean. Each entry agrees (1), disagrees (-1) or is unknown."""
    gap_s, mbid = _gap_s(a, b), _agreement(a.mbid, b.mbid)
    length = 0 if gap_s is None else 1 if gap_s <= SAME_LENGTH_S else -1
    return (
        mbid > 0,
        a.title == b.title,
        _agreement(a.album, b.album),
        length,
        mbid,
        _agreement(a.track, b.track),
        gap_s is not None and gap_s <= SAME_TRACK_S,
        a.company == b.company,
        set(a.artists) == set(b.artists),
        a.spelling == b.spelling,
    )


def _title_digest(key: str) -> int:
    """Unlike that of an artist with the same name."""
    return digest(key and f"\n{key}")


def _differ_by_subtitle(a: Identity, b: Identity) -> bool:
    gap_s = _gap_s(a, b)
    one_track = _agreement(a.album, b.album) > 0 and gap_s is not None and gap_s <= SAME_TRACK_S
    return one_track and (_agreement(a.title, b.stem) > 0 or _agreement(b.title, a.stem) > 0)


def _agreement(first: object, second: object) -> int:
    return 0 if not (first and second) else 1 if first == second else -1


def _gap_s(a: Identity, b: Identity) -> float | None:
    return abs(a.duration_s - b.duration_s) if a.duration_s and b.duration_s else None


def _same_artists(a: Identity, b: Identity) -> bool:
    """One of them may leave out the guests."""
    first, second = set(a.artists), set(b.artists)
    if not (first and second):
        return False
    fewer_guests = a.artists[0] == b.artists[0] and (first < second or second < first)
    return first == second or fewer_guests or _agreement(a.credit, b.credit) > 0


def _credits_company(a: Identity, b: Identity) -> bool:
    return set(a.company) <= {*b.company, *b.artists}
