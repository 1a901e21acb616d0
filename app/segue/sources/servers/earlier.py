"""A connection's links as they stood before a listing, and which tracks must be linked again."""

from collections.abc import Sequence

from sqlalchemy import Connection, select

from segue.db.tables import Record, songs
from segue.sources.servers.service import of, song_id_for
from segue.sources.servers.tables import links
from segue.sources.servers.tracks import Track


class EarlierLinks:
    def __init__(self, db: Connection, connection: Record, listed: Sequence[Track]) -> None:
        copy = songs.alias()
        has_copies = select(copy.c.key).where(
            copy.c.recording == songs.c.recording, copy.c.recording.is_not(None), copy.c.key != songs.c.key
        )
        query = select(links, songs.c.album, has_copies.exists().label("has_copies")).where(
            of(links, connection)
        )
        rows = db.execute(query.join_from(links, songs, songs.c.key == links.c.song_key)).all()
        self.by_id = {row.remote_id: row for row in rows}
        self.listed_mbids = {track.tags.get("mbid") for track in listed}
        self._by_fingerprint = {row.fingerprint: row for row in rows}
        self._listed_fingerprints = {track.fingerprint for track in listed}

        made = set(db.scalars(select(songs.c.id).where(songs.c.id.startswith(f"{connection.kind}:"))))
        # A song takes its tags from the track that it was made from before any other is compared with it.
        self.to_link = sorted(
            filter(self._may_have_moved, listed),
            key=lambda track: song_id_for(connection.kind, track) not in made,
        )

    def own_link(self, track: Track) -> Record | None:
        """The link with its id, unless that was another track's: servers that number their tracks give the
        numbers out again when they start afresh."""
        link = self.by_id.get(track.remote_id)
        if link is None or track.fingerprint.startswith(link.fingerprint):
            return link
        same_length = link.duration_s and link.duration_s == track.tags.get("duration_s")
        was_retagged = same_length and link.fingerprint not in self._listed_fingerprints
        return link if was_retagged else None

    def link_of(self, track: Track) -> Record | None:
        """Also where its id has changed."""
        return self.own_link(track) or self._by_fingerprint.get(track.fingerprint)

    def _may_have_moved(self, track: Track) -> bool:
        """A song that has arrived since, such as the file from its own album, may fit it better."""
        link = self.by_id.get(track.remote_id)
        return (
            link is None
            or bool(link.missed or link.has_copies)
            or link.album != track.tags.get("album", link.album)
            or (link.fingerprint, link.tags_digest) != (track.fingerprint, track.tags_digest)
        )
