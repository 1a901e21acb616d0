"""Commands take a song by its id or by its name."""

from typing import Any

from segue.cli.client import Client, Refused, segment
from segue.cli.output import plain
from segue.core.errors import Invalid, NotFound
from segue.library.songs.matching import search_words

CHOICES_SHOWN = 10
MOST_COMPARED = 200


def song_id(client: Client, text: str) -> str:
    """An exact title, or artist and title, wins over songs that only hold the words. Copies count as one."""
    try:
        return str(client.call("GET", f"/songs/{segment(text)}")["id"])
    except Refused as refusal:
        if refusal.status not in (404, 422):
            raise
    found = client.call("GET", "/songs", params={"q": text, "n": MOST_COMPARED})["items"]
    found = [song for song in found if _is_called(song, text)] or found
    if not found:
        raise NotFound(f"No song has the id or the name {plain(text)!r}.")
    if len({song["recording"] for song in found}) > 1:
        choices = "".join(f"\n  {_describe(song)}" for song in found[:CHOICES_SHOWN])
        raise Invalid(f"{plain(text)!r} could mean several songs. Add its album, or give its id:{choices}")
    return str(min(found, key=lambda song: (song["hidden"], song["missing"]))["id"])


def _is_called(song: dict[str, Any], text: str) -> bool:
    title, artist = song["title"] or "", song["artist"] or ""
    return any(
        sorted(search_words(name)) == sorted(search_words(text)) for name in (title, f"{artist} {title}")
    )


def _describe(song: dict[str, Any]) -> str:
    return plain(f"{song['id']}: " + " - ".join(filter(None, (song["artist"], song["title"], song["album"]))))
