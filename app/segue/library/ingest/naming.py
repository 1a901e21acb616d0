"""What follows from a song's names: its identity, credits and recording, and the listens that are its own."""

from collections.abc import Collection, Container, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, select

from segue.db.dialect import among
from segue.db.tables import credits, songs
from segue.db.upserts import upsert
from segue.library.listeners.matches import match_again, may_mean
from segue.library.songs.artists import album_id, read_aliases, write_credits
from segue.library.songs.credits import Aliases
from segue.library.songs.identity import IDENTIFYING, Identity
from segue.library.songs.matching import searchable
from segue.library.songs.recordings import regroup, shared_values
from segue.library.songs.service import next_revision

Song = Mapping[str, Any]
# A change to one of these calls for `derived_from_names`,
READ_FOR_NAMES = (*IDENTIFYING, "album_artist", "composer")
# and to one of these for `follow_names`.
NAMING = ("identity", "artist", "artists", "title")


def derived_from_names(song: Song, aliases: Aliases) -> dict[str, Any]:
    names = (song[name] for name in ("artist", "title", "album", "album_artist", "composer", "id"))
    identity = Identity.of(song, aliases)
    return {
        "identity": identity.stored()
        if identity.title or identity.artists or identity.mbid or song["identity"]
        else None,
        "album_id": album_id(song, aliases),
        "search": searchable(*names, *(song["artists"] or ())),
    }


def follow_names(
    db: Connection,
    renamed: Sequence[Song],
    aliases: Aliases,
    *,
    new: Container[int] = (),
    listens: bool = True,
) -> None:
    if not (named := [song for song in renamed if song["identity"]]):
        return
    write_credits(db, named, aliases)
    identities = {song["key"]: Identity.load(song["identity"]) for song in named}
    lookups = {key: identity.lookups() for key, identity in identities.items()}
    all_lookups, mbids = set[int]().union(*lookups.values()), {song["mbid"] for song in named} - {None}
    # Most new songs have no namesake, and are their own recording already.
    shared = shared_values(db, credits.c.lookup, all_lookups) | shared_values(db, songs.c.mbid, mbids)
    regroup(
        db, [key for key in identities if key not in new or shared & {*lookups[key], identities[key].mbid}]
    )
    if listens:
        for condition in may_mean(db, all_lookups, mbids):
            match_again(db, condition)


def identify_again(db: Connection, keys: Collection[int], *, listens: bool = True) -> None:
    """For songs whose names are as they were, but are now read otherwise."""
    aliases, stored = read_aliases(db), select(songs).where(among(db, songs.c.key, keys), ~songs.c.deleted)
    if changed := [row._asdict() | derived_from_names(row._asdict(), aliases) for row in db.execute(stored)]:
        derived = ("identity", "album_id", "search")
        columns = {name: [song[name] for song in changed] for name in ("key", "id", "added_at", *derived)}
        upsert(
            db,
            songs,
            columns | {"revision": [next_revision(db)] * len(changed)},
            update=(*derived, "revision"),
        )
        follow_names(db, changed, aliases, listens=listens)


def start_of_day(day: str | None) -> float | None:
    return datetime.fromisoformat(day).replace(tzinfo=UTC).timestamp() if day else None
