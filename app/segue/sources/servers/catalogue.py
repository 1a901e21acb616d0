"""Finding or making the song behind each track, in the one catalogue that every source shares."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, case, select

from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.db.upserts import upsert
from segue.library.analysis.state import mark_unanalysed
from segue.library.ingest.saving import save_songs
from segue.library.songs.artists import read_aliases
from segue.library.songs.identity import Identity, are_copies
from segue.library.songs.lookup import find_copies
from segue.library.songs.matching import album_key
from segue.library.songs.service import find_songs
from segue.sources.connections.tables import connections
from segue.sources.fetching.settings import PROVIDERS
from segue.sources.servers.activity import take_back
from segue.sources.servers.earlier import EarlierLinks
from segue.sources.servers.protocol import SERVERS
from segue.sources.servers.service import audio_of, has_server_audio, song_id_for
from segue.sources.servers.tables import links
from segue.sources.servers.tracks import Track

# A whole song is better than a provider's clip of it.
CLIPS = tuple(f"{provider}:" for provider in PROVIDERS)
# What differs between the copies of a recording.
OF_THE_ALBUM = ("album_artist", "track", "disc")


def link_tracks(db: Connection, connection: Record, tracks: Sequence[Track], earlier: EarlierLinks) -> int:
    """Link each track to its song, and say how many songs had to be made."""
    added = 0
    while tracks:
        step = _Step(db, connection, tracks, earlier)
        tracks = [
            track
            for track, copies in zip(tracks, find_copies(db, [track.tags for track in tracks]), strict=True)
            if not step.take(track, copies)
        ]
        added += step.save()
    return added


class _Step:
    """Tracks that are linked together. One whose song depends on another waits for the next step."""

    def __init__(
        self, db: Connection, connection: Record, tracks: Sequence[Track], earlier: EarlierLinks
    ) -> None:
        self.db, self.connection, self.earlier, self.aliases = db, connection, earlier, read_aliases(db)
        self.audio = audio_of(connection.kind)
        keys = {link.song_key for link in map(earlier.link_of, tracks) if link}
        ids = [song_id_for(connection.kind, track) for track in tracks]
        self.by_key = {
            song.key: song for song in db.execute(select(songs).where(among(db, songs.c.key, keys)))
        }
        self.by_id = {song.id: song for song in db.execute(select(songs).where(among(db, songs.c.id, ids)))}
        same = (connections.c.user_key == links.c.user_key) & (connections.c.kind == links.c.kind)
        holders = select(links.c.song_key, links.c.user_key, connections.c.url).join(connections, same)
        held = db.execute(holders.where(among(db, links.c.song_key, keys), links.c.missed == 0)).all()
        self.on_other_servers = {row.song_key for row in held if row.url != connection.url}
        self.tracks_of = Counter(row.song_key for row in held if row.user_key == connection.user_key)

        self.chosen: list[tuple[Track, str]] = []
        self.changes: dict[str, dict[str, Any]] = {}
        self.new: dict[int | str, list[Identity]] = defaultdict(list)
        self.added = 0
        self.to_analyse_again: set[int] = set()

    def take(self, track: Track, copies: Sequence[Record]) -> bool:
        identity, own_id = Identity.of(track.tags, self.aliases), song_id_for(self.connection.kind, track)
        link = self.earlier.link_of(track)
        before = self.by_key.get(link.song_key) if link else None
        if any(song and song.id in self.changes for song in (before, *copies)) or own_id in self.changes:
            return False
        if link and before and all(copy.key != before.key for copy in copies):
            if link.tags_digest is None and self._was_mistaken_for(before, track, identity):
                # Its vectors may be of this track's audio.
                self.to_analyse_again.add(before.key)
                before = None
            elif link.fingerprint == track.fingerprint:
                # The song was edited in Segue, or has too few names to be compared.
                copies = []
        song = next(iter(copies), None) or before or self.by_id.get(own_id)
        if song is None:
            marks: list[int | str] = [*identity.lookups(), *filter(None, [identity.mbid])]
            if any(are_copies(identity, other) for mark in marks for other in self.new[mark]):
                return False
            for mark in marks:
                self.new[mark].append(identity)
            self.changes[own_id] = {**track.tags, "id": own_id, "audio": self.audio}
            self.added += 1
        # Saving a deleted song would revive it.
        elif not song.deleted and (change := self._change(song, track, link)):
            self.changes[song.id] = change
            if "audio" in change and song.audio:
                self.to_analyse_again.add(song.key)
        self.chosen.append((track, song.id if song else own_id))
        return True

    def save(self) -> int:
        db, tracks = self.db, [track for track, _ in self.chosen]
        save_songs(db, self.changes.values())
        mark_unanalysed(db, among(db, songs.c.key, self.to_analyse_again), has_server_audio())
        keys = find_songs(db, {song_id for _, song_id in self.chosen})
        moved = [
            (link, track)
            for track, song_id in self.chosen
            if (link := self.earlier.own_link(track)) and link.song_key != keys[song_id]
        ]
        take_back(db, moved)
        columns: dict[str, list[Any]] = {
            "user_key": [self.connection.user_key] * len(tracks),
            "kind": [self.connection.kind] * len(tracks),
            "song_key": [keys[song_id] for _, song_id in self.chosen],
            "duration_s": [track.tags.get("duration_s") for track in tracks],
            "missed": [0] * len(tracks),
        }
        for name in ("remote_id", "fingerprint", "tags_digest", "plays", "rating"):
            columns[name] = [getattr(track, name) for track in tracks]
        upsert(db, links, columns, update=_relinked)
        return self.added

    def _was_mistaken_for(self, song: Record, track: Track, identity: Identity) -> bool:
        """Links used to be made by artist and title, which can name another recording."""
        if song.id == song_id_for(self.connection.kind, track) or not song.identity:
            return False
        stored = Identity.load(song.identity)
        return stored != identity and bool(stored.lookups() & identity.lookups())

    def _change(self, song: Record, track: Track, link: Record | None) -> dict[str, Any]:
        """What the track adds to the song. Only a song that came from it follows a change of its tags."""
        is_its_source = song.id == song_id_for(self.connection.kind, track)
        follows = (
            link is not None
            and link.song_key == song.key
            and (link.fingerprint != track.fingerprint or link.tags_digest not in (None, track.tags_digest))
            and song.id.startswith(f"{self.connection.kind}:")
            and song.audio == self.audio
            and (is_its_source or self.tracks_of[song.key] <= 1)
            and song.key not in self.on_other_servers
        )
        change = dict(track.tags) if follows else _blanks(song._mapping, track.tags)
        if is_its_source and (link is None or link.tags_digest is None):
            change |= self._corrections(song, track)
        if song.audio is None or song.audio.startswith(CLIPS):
            change["audio"] = self.audio
        if change.get("audio", song.audio) in map(audio_of, SERVERS):
            change["missing"] = False
        # Any save also lists a song that only somebody's history had named.
        is_news = song.origin != "catalogue" or any(
            getattr(song, name) != value for name, value in change.items()
        )
        return change | {"id": song.id} if is_news else {}

    def _corrections(self, song: Record, track: Track) -> dict[str, Any]:
        """For a song that was made before tracks were compared by all their tags."""
        corrected: dict[str, Any] = {}
        # It may have been given the id of another track that was mistaken for it.
        if "mbid" not in track.tags and song.mbid in self.earlier.listed_mbids:
            corrected["mbid"] = None
        # It had only the year of its own release.
        if "released" in track.tags and (song.released or "").endswith("-01-01"):
            corrected["released"] = track.tags["released"]
        return corrected


def _blanks(song: Mapping[Any, Any], tags: Mapping[str, Any]) -> dict[str, Any]:
    other_album = song["album"] and album_key(song["album"]) != album_key(tags.get("album", ""))
    filled = {
        name: value
        for name, value in tags.items()
        if not song[name] and not (other_album and name in OF_THE_ALBUM)
    }
    # The credit stays as it is shown.
    return filled | ({"artist": song["artist"]} if song["artist"] and "artists" in filled else {})


def _relinked(incoming: Any) -> dict[str, Any]:
    """A link remembers its count and rating until they are synced, unless they were another song's."""
    same_song = links.c.song_key == incoming.song_key
    kept = {name: case((same_song, links.c[name]), else_=incoming[name]) for name in ("plays", "rating")}
    replaced = ("song_key", "fingerprint", "tags_digest", "duration_s", "missed")
    return kept | {name: incoming[name] for name in replaced}
