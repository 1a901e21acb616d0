"""Which song a listen means, when it gives names rather than an id."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, select, update

from segue.db.dialect import among, rows_of
from segue.db.locks import wait_for_new_listens
from segue.db.tables import Record, listens, matches
from segue.db.upserts import upsert_row
from segue.library.listeners.service import lock_users
from segue.library.listeners.totals import recount
from segue.library.songs.artists import read_aliases
from segue.library.songs.identity import Identity, likeness, may_be_listen_of
from segue.library.songs.lookup import Candidate, Namesakes, best_first
from segue.library.songs.matching import album_key, recording_key


class Names(NamedTuple):
    """All that a listen says of its song."""

    artist: str | None
    title: str | None
    album: str | None
    mbid: str | None
    duration_s: float | None

    @classmethod
    def of(cls, listen: Any) -> "Names":
        return cls(
            listen.artist, listen.title, listen.album, listen.mbid and listen.mbid.lower(), listen.duration_s
        )

    @property
    def subject(self) -> str:
        return recording_key(self.artist, self.title) or self.mbid or ""


class Match(NamedTuple):
    song_key: int | None
    lookup: int | None
    other_lookup: int | None
    # Whether a song, by its key, still bears these names.
    is_namesake: Callable[[int | None], bool]


def match_names(db: Connection, heard: Collection[Names]) -> dict[Names, Match]:
    if not heard:
        return {}
    aliases = read_aliases(db)
    identities = {names: Identity.of(names._asdict(), aliases) for names in set(heard)}
    lookups = {names: _lookups(identity) for names, identity in identities.items()}
    wanted = {lookup for pair in lookups.values() for lookup in pair if lookup}
    namesakes, found = Namesakes(db, wanted, {names.mbid for names in identities if names.mbid}), {}
    for names, identity in identities.items():
        best = _best(identity, namesakes.near(identity, lookups[names]))
        found[names] = Match(best, *lookups[names], partial(namesakes.has, (*lookups[names], identity.mbid)))
    return found


def _lookups(identity: Identity) -> tuple[int | None, int | None]:
    first, *others = identity.artists or (0,)
    return identity.lookup(first), identity.lookup(others[-1]) if others else None


def _best(listen: Identity, near: Sequence[Candidate]) -> int | None:
    fitting = [song for song in near if may_be_listen_of(listen, song.identity)]
    if len(fitting) < 2:
        return next((song.row.key for song in fitting), None)
    best = best_first(listen, fitting)[0]
    if listen.generic and not listen.album and not best.row.deleted:
        # "Allegro" alone could be any of ten, so it waits for its listener to say which.
        rivals = (
            song for song in fitting if song.row.recording != best.row.recording and not song.row.deleted
        )
        if any(likeness(listen, song.identity) == likeness(listen, best.identity) for song in rivals):
            return None
    key: int = best.row.key
    return key


class OwnMatches:
    """What these listeners have said that some names mean."""

    def __init__(self, db: Connection, user_keys: Collection[int]) -> None:
        rows = (
            db.execute(select(matches).where(among(db, matches.c.user_key, user_keys))) if user_keys else ()
        )
        self._songs: dict[tuple[int, str | None, str], int] = {
            (row.user_key, *_said(row)): row.song_key for row in rows
        }

    def song(self, user_key: int, names: Names) -> int | None:
        if not self._songs:
            return None
        subject, album = _said(names)
        return self._songs.get((user_key, subject, album)) or self._songs.get((user_key, subject, ""))


def match_by_hand(db: Connection, user_key: int, names: Names, song_key: int) -> int:
    """Credit a listener's past and later listens under these names to a song, and say how many moved."""
    for earlier in db.execute(select(matches).where(matches.c.user_key == user_key)).all():
        if _said(earlier) == _said(names):
            db.execute(delete(matches).filter_by(**earlier._asdict()))
    row = {"user_key": user_key, "artist": names.artist, "title": names.title, "album": names.album or ""}
    upsert_row(db, matches, row | {"song_key": song_key})
    return match_again(db, (listens.c.user_key == user_key) & (listens.c.subject == names.subject))


def _said(names: Names | Record) -> tuple[str | None, str]:
    return recording_key(names.artist, names.title), album_key(names.album or "")


def may_mean(db: Connection, lookups: Collection[int], mbids: Collection[str]) -> list[ColumnElement[bool]]:
    """Conditions that between them find the listens of songs that have these. Each can use an index."""
    wanted = ((listens.c.lookup, lookups), (listens.c.other_lookup, lookups), (listens.c.mbid, mbids))
    return [among(db, column, values) & column.is_not(None) for column, values in wanted if values]


def match_again(db: Connection, condition: ColumnElement[bool], *, renamed: bool = False) -> int:
    """Move listens to the songs that now fit them best, and say how many moved. With `renamed`, their names
    are read otherwise than when they were stored, and none loses its song for want of a better one."""
    wait_for_new_listens(db)
    columns = listens.c["key", "user_key", "song_key", "subject", *Names._fields]
    rows = db.execute(select(*columns).where(condition, ~listens.c.subject.startswith("song:"))).all()
    heard = [Names.of(row) for row in rows]
    found, own = match_names(db, heard), OwnMatches(db, {row.user_key for row in rows})
    moved: dict[Record, int | None] = {}
    for row, names in zip(rows, heard, strict=True):
        match = found[names]
        song = own.song(row.user_key, names) or match.song_key
        # A song that has since been given other names keeps its listens.
        if song != row.song_key and (song or (match.is_namesake(row.song_key) and not renamed)):
            moved[row] = song
    if renamed:
        for name in ("lookup", "other_lookup"):
            _set(
                db,
                name,
                {row.key: getattr(found[names], name) for row, names in zip(rows, heard, strict=True)},
            )
        _renew_subjects(
            db,
            {
                row.key: new
                for row, names in zip(rows, heard, strict=True)
                if (new := names.subject) != row.subject
            },
        )
    lock_users(db, {row.user_key for row in moved})
    _set(db, "song_key", {row.key: song for row, song in moved.items()})
    recount(db, {(row.user_key, key) for row, song in moved.items() for key in (row.song_key, song) if key})
    return len(moved)


def _set(db: Connection, column: str, values: dict[int, Any]) -> None:
    if values:
        new = rows_of(db, listens, {"key": list(values), column: list(values.values())})
        db.execute(update(listens).where(listens.c.key == new.c.key).values({column: new.c[column]}))


def _renew_subjects(db: Connection, subjects: dict[int, str]) -> None:
    """So that importing the same history again still finds its repeats. Two listens must not become one."""
    twin = listens.alias()
    same = [twin.c[name] == listens.c[name] for name in ("user_key", "at", "source")]
    for key, subject in subjects.items():
        free = ~exists().where(*same, twin.c.subject == subject)
        db.execute(update(listens).where(listens.c.key == key, free).values(subject=subject))
