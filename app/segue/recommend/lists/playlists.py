"""A list as a reply: JSON, or a playlist file."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson
from fastapi import Request, Response
from sqlalchemy import select

from segue.core.values import UUID, one_line
from segue.db.dialect import among
from segue.db.tables import Record, songs
from segue.db.transactions import reading
from segue.http.callers import Caller
from segue.http.links import audio_link, song_link
from segue.library.songs.audio import file_of, without_login
from segue.library.songs.service import is_listed
from segue.recommend.lists.schemas import Format, SongList

M3U8 = "audio/x-mpegurl"
JSPF = "application/jspf+json"
PLAYLIST_RESPONSES: dict[int | str, dict[str, Any]] = {200: {"content": {M3U8: {}, JSPF: {}}}}
LIST: dict[str, Any] = {"response_model": SongList, "responses": PLAYLIST_RESPONSES}
# The fields of a list that a playlist file has no place for.
PLAYLIST_HEADERS = {
    "X-Next-Cursor": "next_cursor",
    "X-Fallback": "fallback",
    "X-List-Id": "list_id",
    "X-Variant": "variant",
}


def json_reply(answer: Mapping[str, Any]) -> Response:
    return Response(orjson.dumps(answer), media_type="application/json")


def list_reply(answer: Mapping[str, Any], format: Format, *, title: str, request: Request) -> Response:
    """`answer["items"]` needs only each song's `id`."""
    if format == "json":
        return json_reply(answer)
    ids = [item["id"] for item in answer["items"]]
    with reading() as db:
        found = {
            row.id: row for row in db.execute(select(songs).where(among(db, songs.c.id, ids), is_listed))
        }
    listed = [found[song] for song in ids if song in found]
    headers = {header: str(answer[field]) for header, field in PLAYLIST_HEADERS.items() if answer.get(field)}
    if format == "m3u8":
        return Response(_m3u8(listed, title, request), headers=headers, media_type=f"{M3U8}; charset=utf-8")
    return Response(_jspf(listed, title, request), headers=headers, media_type=JSPF)


def _m3u8(listed: Sequence[Record], title: str, request: Request) -> str:
    lines = ["#EXTM3U", f"#PLAYLIST:{title}"]
    for song in listed:
        name = " - ".join(filter(None, (song.artist, song.title or song.id)))
        lines.append(f"#EXTINF:{round(song.duration_s) if song.duration_s else -1},{name}")
        place = _place(song, request)
        lines.append(str(place) if str(place).isprintable() else _as_url(place))
    return "".join(one_line(line) + "\n" for line in lines)


def _jspf(listed: Sequence[Record], title: str, request: Request) -> bytes:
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
            "identifier": [*recording, song_link(request, song.id)],
            "location": [_as_url(_place(song, request))],
        }
        tracks.append({name: value for name, value in track.items() if value is not None})
    extension = {"https://musicbrainz.org/doc/jspf#playlist": {"public": False}}
    return orjson.dumps(
        {"playlist": {"title": title, "creator": "Segue", "extension": extension, "track": tracks}}
    )


def _place(song: Record, request: Request) -> Path | str:
    """Where this caller's player finds the song."""
    caller: Caller = request.scope["caller"]
    if caller.has("admin") and (path := file_of(song.audio)):
        return path
    url = None if file_of(song.audio) or caller.no_audio else song.audio_url
    # A signature in its query would outlast the listener's key, and a takedown.
    if url and (caller.user is None or "?" not in url):
        return without_login(url)
    return audio_link(request, song.id)


def _as_url(place: Path | str) -> str:
    return place.as_uri() if isinstance(place, Path) else place
