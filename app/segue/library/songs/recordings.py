"""Sorting songs into recordings. All namesakes are sorted again together, so their order never matters."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sqlalchemy import Column, Connection, Select, func, select, update

from segue.db.dialect import among, among_given, rows_of
from segue.db.driver import Prepared
from segue.db.tables import Record, credits, songs
from segue.library.songs.identity import Identity, are_copies, likeness
from segue.library.songs.lookup import Namesakes
from segue.library.songs.service import next_revision, own_recording
from segue.library.songs.vectors import list_spaces, read_vectors


@dataclass
class _Recording:
    """A newcomer must be a copy of the best described member, the first timed one, and one from its album."""

    ids: list[str] = field(default_factory=list)
    witnesses: dict[int | str, Identity] = field(default_factory=dict)

    def add(self, song_id: str, identity: Identity) -> None:
        self.ids.append(song_id)
        self.witnesses.setdefault("first", identity)
        self.witnesses.setdefault(identity.album, identity)
        if identity.duration_s:
            self.witnesses.setdefault("timed", identity)

    def fit(self, identity: Identity) -> tuple[int, ...] | None:
        known = [
            self.witnesses[role] for role in ("first", "timed", identity.album) if role in self.witnesses
        ]
        if identity.mbid and identity.mbid == known[0].mbid:
            known = known[:1]
        if all(are_copies(identity, witness) for witness in known):
            return (*max(likeness(identity, witness) for witness in known), identity in known)
        return None


def sort_into_recordings(identities: Mapping[str, Identity]) -> list[list[str]]:
    """Groups of song ids. A song that fits two recordings equally well joins neither."""

    def best_described_first(song_id: str) -> tuple[bool, bool, float, str]:
        identity = identities[song_id]
        return not identity.mbid, not identity.duration_s, identity.duration_s or 0, song_id

    recordings: list[_Recording] = []
    having: dict[int | str, set[int]] = defaultdict(set)
    for song_id in sorted(identities, key=best_described_first):
        identity = identities[song_id]
        marks: list[int | str] = [*identity.lookups(), *filter(None, [identity.mbid])]
        # All that came before a song with a MusicBrainz id have one too, so no other need be compared.
        near = having[identity.mbid] if identity.mbid else {place for mark in marks for place in having[mark]}
        fits = sorted((fit, place) for place in near if (fit := recordings[place].fit(identity)))
        if fits and (len(fits) == 1 or fits[-1][0] > fits[-2][0]):
            place = fits[-1][1]
        else:
            place = len(recordings)
            recordings.append(_Recording())
        recordings[place].add(song_id, identity)
        for mark in marks:
            having[mark].add(place)
    return [recording.ids for recording in recordings]


def regroup(db: Connection, keys: Collection[int]) -> None:
    """Call it when these songs' identities, sound or repairs have changed."""
    related = _related(db, keys)
    compared = {
        row.id: Identity.load(row.identity) for row in related.values() if row.identity and not row.split
    }
    groups = sort_into_recordings(compared)
    copies = {song_id for group in groups if len(group) > 1 for song_id in group}
    if sounds := _sounds(db, [key for key, row in related.items() if row.id in copies]):
        compared |= {
            related[key].id: compared[related[key].id]._replace(sound=sound) for key, sound in sounds.items()
        }
        groups = sort_into_recordings(compared)
    merges = ([row.id, related[row.merged_into].id] for row in related.values() if row.merged_into in related)
    first = _first_of_each([*groups, *merges])
    recordings = {key: own_recording(first.get(row.id, row.id)) for key, row in related.items()}
    if moved := {
        key: recording for key, recording in recordings.items() if recording != related[key].recording
    }:
        new = rows_of(db, songs, {"key": list(moved), "recording": list(moved.values())})
        changes = {"recording": new.c.recording, "revision": next_revision(db)}
        db.execute(update(songs).where(songs.c.key == new.c.key).values(changes))


def _sounds(db: Connection, keys: Collection[int]) -> dict[int, tuple[float, ...]]:
    """From the newest model alone. What an imported embedding's cosines mean is not known."""
    heard = (space for space in list_spaces(db) if not space.imported and space.dims) if keys else ()
    if (space := next(iter(heard), None)) is None:
        return {}
    found, vectors = read_vectors(db, space, "embedding", keys)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
    return dict(zip(found.tolist(), map(tuple, units.tolist()), strict=True))


def _related(db: Connection, keys: Collection[int]) -> dict[int, Record]:
    """These songs with those that are or may be their copies, and theirs in turn. Songs with none are left
    out, unless they have just lost them."""
    related, near = dict[int, Record](), set[int]()
    columns = select(*songs.c["key", "id", "identity", "recording", "merged_into", "split"])
    while keys:
        rows = db.execute(columns.where(among(db, songs.c.key, keys))).all()
        recordings = shared_values(db, songs.c.recording, {row.recording for row in rows})
        near |= set(
            db.scalars(
                select(songs.c.key).where(
                    among(db, songs.c.recording, recordings), songs.c.recording.is_not(None)
                )
            )
        )
        near |= {row.merged_into for row in rows if row.merged_into} | _likely_copies(db, rows)
        related |= {
            row.key: row
            for row in rows
            if row.key in near or row.merged_into or row.recording != own_recording(row.id)
        }
        keys = near - related.keys()
    return related


def _likely_copies(db: Connection, rows: Sequence[Record]) -> set[int]:
    """Both keys of each pair."""
    identities = {row.key: Identity.load(row.identity) for row in rows if row.identity}
    lookups = {key: identity.lookups() for key, identity in identities.items()}
    shared = shared_values(db, credits.c.lookup, set().union(*lookups.values()))
    mbids = shared_values(db, songs.c.mbid, {identity.mbid for identity in identities.values()})
    namesakes, found = Namesakes(db, shared, mbids), set[int]()
    for key, identity in identities.items():
        if identity.mbid in mbids or not shared.isdisjoint(lookups[key]):
            for other in namesakes.near(identity, lookups[key]):
                if (
                    other.row.key != key
                    and not found >= {key, other.row.key}
                    and are_copies(identity, other.identity)
                ):
                    found |= {key, other.row.key}
    return found


def shared_values(db: Connection, column: Column[Any], values: set[Any]) -> set[Any]:
    """Those of the values that several rows have."""
    if not (values := values - {None}):
        return set()
    having = select(column).where(among(db, column, values), column.is_not(None))
    return set(db.scalars(having.group_by(column).having(func.count() > 1)))


def _first_of_each(groups: Iterable[list[str]]) -> dict[str, str]:
    """For each id, the lowest that these overlapping groups join it to."""
    joined: dict[str, set[str]] = {}
    for group in groups:
        whole = set(group).union(*(joined[song_id] for song_id in group if song_id in joined))
        joined |= dict.fromkeys(whole, whole)
    firsts = {id(whole): min(whole) for whole in {id(whole): whole for whole in joined.values()}.values()}
    return {song_id: firsts[id(whole)] for song_id, whole in joined.items()}


def copies_and_unplayed(db: Connection, keys: Collection[int]) -> tuple[dict[int, list[int]], set[int]]:
    """All that a play needs to know of these songs, in one query: for those that have copies, the keys of
    all the recording's songs, in order; and which of them nobody has played."""
    copies, unplayed = defaultdict(list), set()
    for key, played, copy in _unusual(db, values=sorted(keys)):
        if copy:
            copies[key].append(copy)
        if not played:
            unplayed.add(key)
    groups = (sorted((key, *others)) for key, others in copies.items())
    return {key: group for group in groups for key in group}, unplayed


@Prepared
def _unusual(db: Connection) -> Select[int, bool, int]:
    copy = songs.alias()
    same = (
        (copy.c.recording == songs.c.recording) & (copy.c.key != songs.c.key) & copy.c.recording.is_not(None)
    )
    found = select(songs.c.key, songs.c.played, copy.c.key).outerjoin(copy, same)
    return found.where(among_given(db, songs.c.key), ~songs.c.played | copy.c.key.is_not(None))
