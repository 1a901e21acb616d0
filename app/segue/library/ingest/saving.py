"""Writing and deleting songs, one or thousands at a time."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, select

from segue.core.errors import Invalid
from segue.db.dialect import among, upsert
from segue.db.tables import Record, songs, vectors
from segue.library.analysis.service import request_analysis
from segue.library.listeners.listens import attach_listens
from segue.library.songs.audio import discard_upload, is_local
from segue.library.songs.matching import fold, recording_key
from segue.library.songs.own_vectors import OwnVectors
from segue.library.songs.service import find_songs, next_revision, touch_songs

DESCRIPTION = ("artist", "title", "album", "tags", "released", "mbid", "provider_ids", "audio_url")
BLANK: dict[str, Any] = dict.fromkeys((*DESCRIPTION, "duration_s", "audio", "recording", "search"))
BLANK |= {"hidden": False, "missing": False, "deleted": False}
WRITTEN = (*BLANK, "added_at")


@dataclass
class Saved:
    keys: dict[str, int]
    # By song id, why it was left out.
    rejected: dict[str, str]


def save_songs(db: Connection, changes: Iterable[Mapping[str, Any]]) -> Saved:
    """Make or change songs. Each change has an `id`, and only the fields to set: columns of `WRITTEN`,
    `embedding` or `genres`. It revives a deleted song, attaches listens that were waiting for it, and has
    a new `audio_url` analysed. Saving what is already there changes nothing."""
    wanted, rejected, own_vectors = dict[str, dict[str, Any]](), dict[str, str](), OwnVectors(db)
    for change in changes:
        try:
            own_vectors.take(change)
            wanted.setdefault(change["id"], {}).update(change)
        except Invalid as error:
            rejected[change["id"]] = str(error)

    stored = select(songs.c.id, songs.c.key, *songs.c[WRITTEN]).where(among(db, songs.c.id, wanted))
    before = {row.id: row._asdict() for row in db.execute(stored)}
    now = time.time()
    after = (_changed(before.get(id_) or BLANK | {"added_at": now}, change) for id_, change in wanted.items())
    changed = [song for song in after if song != before.get(song["id"])]
    _write(db, changed)

    keys = find_songs(db, wanted)
    own_vectors.save(keys)
    attach_listens(db, changed)
    new_urls = [
        keys[song["id"]]
        for song in changed
        if song["audio_url"] and song["audio_url"] != before.get(song["id"], BLANK)["audio_url"]
    ]
    request_analysis(db, new_urls)
    return Saved(keys, rejected)


def delete_song(db: Connection, song: Record) -> None:
    """The row stays, emptied, so that servers learn of it and a late play cannot bring it back. It keeps
    what listens are matched by, for the same reason, and `hidden`, so that a takedown outlasts it."""
    emptied = {
        name: None for name, blank in BLANK.items() if blank is None and name not in ("recording", "mbid")
    }
    analysis = {"analysis": "none", "analysis_error": None, "analysed_by": None, "new_audio": None}
    touch_songs(db, [song.key], **emptied, **analysis, deleted=True)
    db.execute(delete(vectors).where(vectors.c.song_key == song.key))
    discard_upload(db, song.audio)
    discard_upload(db, song.new_audio)


def _changed(song: Mapping[str, Any], change: Mapping[str, Any]) -> dict[str, Any]:
    after = {**song, "id": change["id"], "deleted": False}
    for name, value in change.items():
        if name in BLANK:
            # Empty text, lists and objects are all stored as nothing.
            after[name] = (value.strip() if isinstance(value, str) else value) or BLANK[name]
    after["added_at"] = change.get("added_at") or song["added_at"]
    after["mbid"] = after["mbid"] and after["mbid"].lower()
    after["released"] = after["released"] and str(after["released"])
    after["recording"] = recording_key(after["artist"], after["title"])
    after["search"] = fold(" ".join(after[name] or "" for name in ("artist", "title", "album", "id")))
    # Audio that the user put here themselves outranks a link.
    if after["audio_url"] != song["audio_url"] and not is_local(after["audio"]):
        if after["audio_url"]:
            after["audio"] = f"url:{after['audio_url']}"
        elif (after["audio"] or "").startswith("url:"):
            after["audio"] = None
    return after


def _write(db: Connection, changed: list[dict[str, Any]]) -> None:
    if not changed:
        return
    revision = next_revision(db)
    # Apart, since an insert that turns into an update would use up a key.
    for rows, identity in (
        ([song for song in changed if "key" in song], ("key", "id")),
        ([song for song in changed if "key" not in song], ("id",)),
    ):
        columns = {name: [song[name] for song in rows] for name in (*identity, *WRITTEN)}
        upsert(db, songs, columns | {"revision": [revision] * len(rows)}, update=(*WRITTEN, "revision"))
