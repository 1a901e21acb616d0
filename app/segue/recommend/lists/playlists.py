"""A list as a reply: JSON, or a playlist file."""

from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

import orjson
from fastapi import Response
from sqlalchemy import select

from segue.core.values import UUID, one_line
from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.library.songs.audio import file_of, without_login
from segue.library.songs.service import is_listed
from segue.recommend.lists.schemas import Format

M3U8 = "audio/x-mpegurl"
JSPF = "application/jspf+json"
PLAYLIST_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {M3U8: {}, JSPF: {}}}}


def json_reply(answer: Mapping[str, Any]) -> Response:
    return Response(orjson.dumps(answer), media_type="application/json")


def list_reply(answer: Mapping[str, Any], format: Format, *, title: str, base_url: str) -> Response:
    """`answer["items"]` needs only each song's `id`. `base_url` is this service's, ending in a slash."""
    if format == "json":
        return json_reply(answer)
    ids = [item["id"] for item in answer["items"]]
    with reading() as db:
        found = {
            row.id: row for row in db.execute(select(songs).where(among(db, songs.c.id, ids), is_listed))
        }
    listed = [found[song] for song in ids if song in found]
    # A playlist file has no place for these.
    extras = {"X-Next-Cursor": answer.get("next_cursor"), "X-Fallback": answer.get("fallback")}
    headers = {name: value for name, value in extras.items() if value}
    if format == "m3u8":
        return Response(_m3u8(listed, title, base_url), headers=headers, media_type=f"{M3U8}; charset=utf-8")
    return Response(_jspf(listed, title, base_url), headers=headers, media_type=JSPF)


def _m3u8(listed: Sequence[Record], title: str, base_url: str) -> str:
    lines = ["#EXTM3U", f"#PLAYLIST:{title}"]
    for song in listed:
        name = " - ".join(filter(None, (song.artist, song.title or song.id)))
        lines.append(f"#EXTINF:{round(song.duration_s) if song.duration_s else -1},{name}")
        path = file_of(song.audio)
        lines.append(str(path) if path and str(path).isprintable() else _address(song, base_url))
    return "".join(one_line(line) + "\n" for line in lines)


def _jspf(listed: Sequence[Record], title: str, base_url: str) -> bytes:
    tracks = []
    for song in listed:
        recording = (
            [f"https://musicbrainz.org/recording/{song.mbid}"] if UUID.fullmatch(song.mbid or "") else []
        )
        track = {
            "title": song.title or song.id,
            "creator": song.artist,
            "album": song.album,
            "duration": round(song.duration_s * 1000) if song.duration_s else None,
            "identifier": [*recording, f"{base_url}songs/{quote(song.id, safe='')}"],
            "location": [_address(song, base_url)],
        }
        tracks.append({name: value for name, value in track.items() if value is not None})
    extension = {"https://musicbrainz.org/doc/jspf#playlist": {"public": False}}
    return orjson.dumps(
        {"playlist": {"title": title, "creator": "Segue", "extension": extension, "track": tracks}}
    )


def _address(song: Record, base_url: str) -> str:
    if path := file_of(song.audio):
        return path.as_uri()
    return (
        without_login(song.audio_url)
        if song.audio_url
        else f"{base_url}songs/{quote(song.id, safe='')}/audio"
    )
