"""Looking through the library, and repairing what Segue got wrong."""

from typing import Annotated, Any

import typer

from segue.cli.client import Client, segment
from segue.cli.naming import song_id
from segue.cli.output import AsJson, plain, print_json, print_records

songs = typer.Typer(help="Find songs, and say which are copies of one recording.", no_args_is_help=True)
artists = typer.Typer(help="Find artists, and join their spellings.", no_args_is_help=True)
listens = typer.Typer(help="Show, match and delete a listener's listens.", no_args_is_help=True)

Song = Annotated[str, typer.Argument(help="A song's id or name.")]
Words = Annotated[str, typer.Argument(help="In any order, with or without punctuation.")]
Count = Annotated[int, typer.Option("-n", "--n", help="At most this many.")]


@songs.command("search")
def search_songs(words: Words, n: Count = 50, as_json: AsJson = False) -> None:
    """Find songs by artist, title, album or id."""
    _show("/songs", {"q": words, "n": n}, as_json, "id", "artist", "title", "album", "recording")


@songs.command("merge")
def merge_songs(song: Song, into: Song) -> None:
    """Declare SONG a copy of INTO. Both stay, share their plays, and are never in one list."""
    client = Client()
    song, into = song_id(client, song), song_id(client, into)
    client.call("POST", f"/songs/{segment(song)}/merge", json={"into": into})
    print(plain(f"{song} is now a copy of {into}."))


@songs.command()
def split(song: Song) -> None:
    """Declare SONG a recording of its own, whatever its names."""
    client = Client()
    reply = client.call("POST", f"/songs/{segment(song_id(client, song))}/split")
    print(plain(f"{reply['id']} is now a recording of its own."))


@artists.command("search")
def search_artists(words: Words, n: Count = 50, as_json: AsJson = False) -> None:
    """Find artists by name."""
    _show("/artists", {"q": words, "n": n}, as_json, "id", "name", "songs")


@artists.command("merge")
def merge_artists(alias: str, into: str) -> None:
    """Make ALIAS another name for the artist INTO, in songs and listens. Each is an id or a name."""
    reply = Client().call("POST", f"/artists/{segment(alias)}/merge", json={"into": into})
    print(plain(f"{alias} now stands for {reply['name']}."))


@listens.command("list")
def list_listens(
    user: str,
    unmatched: Annotated[
        bool, typer.Option("--unmatched", help="What waits for a song, most played first.")
    ] = False,
    n: Count = 50,
    as_json: AsJson = False,
) -> None:
    """Show a listener's listens, newest first."""
    if unmatched:
        _show(f"/users/{segment(user)}/unmatched", {"n": n}, as_json, "artist", "title", "album", "listens")
    else:
        _show(
            f"/users/{segment(user)}/listens",
            {"n": n},
            as_json,
            "id",
            "at",
            "artist",
            "title",
            "song",
            "skipped",
        )


@listens.command()
def match(
    user: str,
    artist: str,
    title: str,
    song: Song,
    album: Annotated[str | None, typer.Option(help="Only listens that name this album.")] = None,
) -> None:
    """Credit a listener's past and later listens of ARTIST and TITLE to SONG."""
    client = Client()
    body = {"artist": artist, "title": title, "album": album, "song": song_id(client, song)}
    reply = client.call("POST", f"/users/{segment(user)}/matches", json=body)
    print(plain(f"Listens moved to {body['song']}: {reply['listens']:,}."))


@listens.command()
def delete(
    user: str, listen: Annotated[int, typer.Argument(metavar="ID", help="From `segue listens list`.")]
) -> None:
    """Delete one listen."""
    Client().call("DELETE", f"/users/{segment(user)}/listens/{listen}")
    print(f"Listen {listen} is deleted.")


def _show(path: str, params: dict[str, Any], as_json: bool, *fields: str) -> None:
    items = Client().call("GET", path, params=params)["items"]
    if as_json:
        print_json(items)
    else:
        print_records(items, *fields)
