"""Writing and deleting songs, one or thousands at a time."""

import time
import uuid
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from operator import itemgetter
from typing import Any

from sqlalchemy import Connection, delete, select, update

from segue.core.errors import Invalid
from segue.core.song_fields import SONG_FIELDS
from segue.core.values import MAX_TEXT_CHARS
from segue.db.dialect import among
from segue.db.tables import Record, credits, songs, vectors
from segue.db.upserts import upsert
from segue.library.analysis.service import request_analysis
from segue.library.analysis.state import forget_analysis
from segue.library.ingest.naming import NAMING, READ_FOR_NAMES, derived_from_names, follow_names, start_of_day
from segue.library.songs.artists import read_aliases
from segue.library.songs.audio import discard_upload, is_local
from segue.library.songs.own_vectors import OwnVectors
from segue.library.songs.recordings import regroup
from segue.library.songs.service import find_songs, next_revision, own_recording, touch_songs

FIELDS = {field.name: False if field.shape == "flag" else None for field in SONG_FIELDS}
BLANK: dict[str, Any] = FIELDS | {"audio": None, "missing": False, "withdrawn": False}
DERIVED = ("identity", "album_id", "search", "embargo", "origin", "deleted", "added_at")
WRITTEN = (*BLANK, *DERIVED)


@dataclass
class Saved:
    keys: dict[str, int]
    # By song id, why it was left out.
    rejected: dict[str, str]


def save_songs(
    db: Connection,
    changes: Iterable[Mapping[str, Any]],
    *,
    by_caller: bool = False,
    origin: str = "catalogue",
) -> Saved:
    """Make or change songs. Each change has an `id`, and only the fields to set: columns of `BLANK`,
    `added_at`, `embedding` or `genres`. It revives a deleted song, moves the listens that fit it best, and
    has a new `audio_url` analysed. Saving what is already there changes nothing.

    `by_caller` is for the API and tables, whose `released` holds a song back until then. A tag's does not.
    """
    wanted, rejected, own_vectors = dict[str, dict[str, Any]](), dict[str, str](), OwnVectors(db)
    for change in changes:
        try:
            own_vectors.take(change)
            wanted.setdefault(change["id"], {}).update(change)
        except Invalid as error:
            rejected[change["id"]] = str(error)

    stored = select(songs.c.id, songs.c.key, *songs.c[WRITTEN]).where(among(db, songs.c.id, wanted))
    before = {row.id: row._asdict() for row in db.execute(stored)}
    aliases, new = read_aliases(db), dict.fromkeys(DERIVED) | BLANK | {"added_at": time.time()}
    changed = []
    for song_id, change in wanted.items():
        song = _changed(before.get(song_id, new), change, by_caller=by_caller) | {"origin": origin}
        if song["search"] is None or any(song[name] != before[song_id][name] for name in READ_FOR_NAMES):
            song |= derived_from_names(song, aliases)
        if song != before.get(song_id):
            changed.append(song)
    _write(db, changed)

    keys = find_songs(db, wanted)
    own_vectors.save(keys)
    renamed = (
        song for song in changed if any(song[name] != before.get(song["id"], new)[name] for name in NAMING)
    )
    follow_names(
        db,
        [song | {"key": keys[song["id"]]} for song in renamed],
        aliases,
        new={key for song_id, key in keys.items() if song_id not in before},
    )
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
    emptied = {name: None for name, blank in BLANK.items() if blank is None and name != "mbid"}
    emptied |= dict.fromkeys(("search", "album_id", "embargo", "heard"))
    db.execute(update(credits).where(credits.c.song_key == song.key).values(name=None))
    forget_analysis(db, [song.key])
    touch_songs(db, [song.key], **emptied, deleted=True)
    db.execute(delete(vectors).where(vectors.c.song_key == song.key))
    discard_upload(db, song.audio)


def forget_songs(db: Connection, keys: Collection[int]) -> None:
    """Delete songs so that nothing of them is left, not their ids and not the digests of their names."""
    for song in db.execute(select(songs).where(among(db, songs.c.key, keys))).all():
        delete_song(db, song)
        touch_songs(
            db, [song.key], id=f"erased-{uuid.uuid4().hex}", identity=None, mbid=None, merged_into=None
        )
    db.execute(delete(credits).where(among(db, credits.c.song_key, keys)))
    regroup(db, keys)


def _changed(song: Mapping[str, Any], change: Mapping[str, Any], *, by_caller: bool) -> dict[str, Any]:
    after = {**song, "id": change["id"], "deleted": False}
    for name, value in change.items():
        if name in BLANK:
            # Empty text, lists and objects are all stored as nothing.
            value = value.strip() if isinstance(value, str) else value
            after[name] = value if value or (name == "energy" and value == 0) else BLANK[name]
    after["added_at"] = change.get("added_at") or song["added_at"]
    after["mbid"] = after["mbid"] and after["mbid"].lower()
    after["released"] = after["released"] and str(after["released"])
    for name in ("available_from", "available_until"):
        if isinstance(after[name], datetime):
            after[name] = after[name].timestamp()
    if after["released"] != song["released"] or (by_caller and "released" in change):
        after["embargo"] = start_of_day(after["released"]) if by_caller else None
    # The credit and the list of artists must not fall out of step.
    if after["artist"] != song["artist"] and "artists" not in change:
        after["artists"] = None
    if after["artists"] and (
        not after["artist"] or (after["artists"] != song["artists"] and "artist" not in change)
    ):
        after["artist"] = ", ".join(after["artists"])[:MAX_TEXT_CHARS]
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
        names = *identity, *WRITTEN
        columns: dict[str, Sequence[Any]] = dict(
            zip(names, zip(*map(itemgetter(*names), rows), strict=True), strict=False)
        )
        columns |= {
            "revision": [revision] * len(rows),
            "recording": [own_recording(song["id"]) for song in rows],
        }
        upsert(db, songs, columns, update=(*WRITTEN, "revision"))
