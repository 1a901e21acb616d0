"""Finding or making the song behind each track, in the one catalogue that every source shares."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, case, select

from segue.db.dialect import among, upsert
from segue.db.tables import Record, songs
from segue.library.analysis.state import mark_unanalysed
from segue.library.ingest.saving import save_songs
from segue.library.listeners.matches import SAME_LENGTH_S
from segue.library.songs.matching import recording_key
from segue.sources.connections.tables import connections
from segue.sources.servers.service import audio_of
from segue.sources.servers.tables import links
from segue.sources.servers.tracks import Track

# A whole song is better than a provider's clip of it.
CLIPS = ("deezer:", "7digital:")
DESCRIPTION = ("artist", "title", "album", "mbid", "duration_s", "released")

Song = dict[str, Any]


class EarlierLinks:
    """A listener's links as they stood before this listing."""

    def __init__(self, rows: Sequence[Record], listed: Sequence[Track]) -> None:
        self.by_id = {row.remote_id: row for row in rows}
        self._by_fingerprint = {row.fingerprint: row for row in rows}
        self._listed = {track.fingerprint for track in listed}

    def is_current(self, track: Track) -> bool:
        link = self.by_id.get(track.remote_id)
        return link is not None and link.fingerprint == track.fingerprint and not link.missed

    def same_tags(self, track: Track) -> int | None:
        link = self._by_fingerprint.get(track.fingerprint)
        return link.song_key if link else None

    def retagged(self, track: Track) -> int | None:
        """The song that had this id and length. The id alone will not do: servers that number their tracks
        give it to another song when they start afresh."""
        link = self.by_id.get(track.remote_id)
        if link is None or link.fingerprint in self._listed or not track.tags.get("duration_s"):
            return None
        return link.song_key if link.duration_s == track.tags.get("duration_s") else None


class Candidates:
    """The songs, deleted ones too, that some tracks might be."""

    def __init__(self, db: Connection, tracks: Sequence[Track], keys: Collection[int], kind: str) -> None:
        self._kind = kind
        self._having: dict[tuple[str, Any], list[Song]] = defaultdict(list)
        wanted: dict[str, set[Any]] = {
            "key": set(keys),
            "id": {f"{kind}:{track.fingerprint}" for track in tracks},
            "mbid": {track.tags.get("mbid") for track in tracks} - {None},
            "recording": {
                recording_key(track.tags.get("artist"), track.tags.get("title")) for track in tracks
            }
            - {None},
        }
        columns = select(*songs.c[*wanted, "audio", "hidden", "missing", "deleted"], *songs.c[DESCRIPTION])
        found: dict[int, Song] = {}
        for name, values in wanted.items():
            query = columns.where(among(db, songs.c[name], values), songs.c[name].is_not(None))
            found |= {row.key: dict(row._mapping) for row in db.execute(query)}
        # The order in which scrobbles choose among copies: both must pick the same one to count once.
        for song in sorted(found.values(), key=itemgetter("deleted", "missing", "hidden", "key")):
            self.add(song)

    def add(self, song: Song) -> None:
        for name in ("key", "id", "mbid", "recording"):
            if song[name] is not None:
                self._having[name, song[name]].append(song)

    def first(self, name: str, value: Any) -> Song | None:
        return next(iter(self._having[name, value]), None)

    def copy_of(self, track: Track) -> Song | None:
        namesakes = self._having[
            "recording", recording_key(track.tags.get("artist"), track.tags.get("title"))
        ]
        copies = self._having["mbid", track.tags.get("mbid")] or [
            song for song in namesakes if _could_be(song, track)
        ]
        alike = [song for song in copies if _same_length(song, track)]
        return next(iter(alike or copies), None) or self.first("id", f"{self._kind}:{track.fingerprint}")


def link_tracks(db: Connection, connection: Record, tracks: Sequence[Track], earlier: EarlierLinks) -> int:
    """Link each track to its song, and say how many songs had to be made."""
    retagged = set(filter(None, map(earlier.retagged, tracks)))
    candidates = Candidates(
        db, tracks, retagged.union(filter(None, map(earlier.same_tags, tracks))), connection.kind
    )
    # No server may rename a song that another server also has.
    renamable = retagged - _on_other_servers(db, connection.url, retagged)
    chosen, changes, added = list[Song](), list[dict[str, Any]](), 0
    for track in tracks:
        song = (
            candidates.first("key", earlier.same_tags(track))
            or candidates.copy_of(track)
            or candidates.first("key", earlier.retagged(track))
        )
        if song is None:
            song, added = _new_song(track, connection.kind), added + 1
            candidates.add(song)
            changes.append({name: song[name] for name in ("id", "audio", *DESCRIPTION)})
        # Saving a deleted song would revive it.
        elif not song["deleted"]:
            renamed = song["key"] in renamable and song["key"] == earlier.retagged(track)
            changes.append(_update(song, track, connection.kind, retagged=renamed))
        chosen.append(song)
    keys = save_songs(db, changes).keys
    new_audio = among(db, songs.c.key, [keys[change["id"]] for change in changes if "audio" in change])
    mark_unanalysed(db, new_audio)
    columns: dict[str, list[Any]] = {
        "user_key": [connection.user_key] * len(tracks),
        "song_key": [song["key"] or keys[song["id"]] for song in chosen],
        "missed": [0] * len(tracks),
        "kind": [connection.kind] * len(tracks),
        "duration_s": [track.tags.get("duration_s") for track in tracks],
    }
    for name in ("remote_id", "fingerprint", "plays", "rating"):
        columns[name] = [getattr(track, name) for track in tracks]
    upsert(db, links, columns, update=_relinked)
    return added


def _relinked(incoming: Any) -> dict[str, Any]:
    """A link remembers its count and rating until they are synced, unless they were another song's."""
    same_song = links.c.song_key == incoming.song_key
    kept = {name: case((same_song, links.c[name]), else_=incoming[name]) for name in ("plays", "rating")}
    return kept | {name: incoming[name] for name in ("song_key", "fingerprint", "duration_s", "missed")}


def _on_other_servers(db: Connection, url: str, keys: Collection[int]) -> set[int]:
    query = select(links.c.song_key).join(connections, connections.c.user_key == links.c.user_key)
    elsewhere = (connections.c.kind == links.c.kind, connections.c.url != url)
    return set(db.scalars(query.where(among(db, links.c.song_key, keys), *elsewhere)))


def _could_be(song: Mapping[str, Any], track: Track) -> bool:
    """An artist may give several songs one title; their MBIDs or lengths tell them apart."""
    if song["mbid"] and track.tags.get("mbid"):
        return bool(song["mbid"] == track.tags.get("mbid"))
    return not (song["duration_s"] and track.tags.get("duration_s")) or _same_length(song, track)


def _same_length(song: Mapping[str, Any], track: Track) -> bool:
    return bool(
        "duration_s" in track.tags
        and abs((song["duration_s"] or 0) - track.tags["duration_s"]) <= SAME_LENGTH_S
    )


def _new_song(track: Track, kind: str) -> Song:
    song: Song = {name: track.tags.get(name) for name in DESCRIPTION}
    song |= {
        "key": None,
        "id": f"{kind}:{track.fingerprint}",
        "audio": audio_of(kind),
        "missing": False,
        "deleted": False,
    }
    return song | {"recording": recording_key(track.tags.get("artist"), track.tags.get("title"))}


def _update(song: Song, track: Track, kind: str, *, retagged: bool) -> dict[str, Any]:
    """What the track adds to the song. Only a song that came from a server follows a change of its tags."""
    follows = retagged and song["id"].startswith(f"{kind}:") and song["audio"] == audio_of(kind)
    change = {
        name: value for name in DESCRIPTION if (value := track.tags.get(name)) and (follows or not song[name])
    }
    if song["audio"] is None or song["audio"].startswith(CLIPS):
        change["audio"] = audio_of(kind)
    song |= change
    if song["audio"] == audio_of(kind):
        change["missing"] = False
    return change | {"id": song["id"]}
