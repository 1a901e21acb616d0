"""Recommendations, mixes and song radio, as tables or as playlist files."""

import sys
from typing import Annotated, Any

import typer

from segue.cli.client import Client, segment
from segue.cli.output import AsJson, print_json, print_records

cli = typer.Typer()

Format = Annotated[str | None, typer.Option("--format", help="Print a playlist: m3u8 or jspf.")]


REASONS = {
    "listened_together": "played with {song}",
    "sounds_like": "sounds like {song}",
    "same_artist": "same artist as {song}",
}


@cli.command()
def recommend(
    user: str,
    n: Annotated[int, typer.Option("-n", "--n", help="How many songs.")] = 20,
    strategy: Annotated[
        str, typer.Option(help="hybrid, eda-permutation, eda-umda, content or popular.")
    ] = "hybrid",
    genre: Annotated[list[str] | None, typer.Option(help="Only this genre; repeat for several.")] = None,
    songs: Annotated[str, typer.Option(help="all, new or played.")] = "all",
    heard: Annotated[str, typer.Option(help="Songs that they have heard: no, any or only.")] = "no",
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """Show a listener's recommendations."""
    params = {"n": n, "strategy": strategy, "genre": genre or [], "songs": songs, "heard": heard}
    _show_songs(f"/users/{segment(user)}/recommendations", params, playlist, as_json)


@cli.command()
def mixes(
    user: str,
    mix: Annotated[str | None, typer.Argument(help="Such as daily, discover or rediscover.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Draw the mix anew first.")] = False,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """List a listener's mixes, or show the songs of one."""
    path = f"/users/{segment(user)}/mixes"
    if mix is not None:
        if refresh:
            Client().call("POST", f"{path}/{segment(mix)}/refresh")
        _show_songs(f"{path}/{segment(mix)}", {}, playlist, as_json)
        return
    if refresh or playlist:
        raise typer.BadParameter("--refresh and --format need a mix, such as daily.")
    found = Client().call("GET", path)["items"]
    if as_json:
        print_json(found)
    else:
        print_records(found, "id", "name", "description", "next_refresh_at")


@cli.command()
def radio(
    song: Annotated[str, typer.Argument(help="The id of the song to start from.")],
    user: Annotated[str | None, typer.Option(help="Leave out their recent and disliked songs.")] = None,
    n: Annotated[int, typer.Option("-n", "--n", help="How many songs.")] = 50,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """Show what to play after a song."""
    params = {"n": n} | ({"user": user} if user else {})
    _show_songs(f"/songs/{segment(song)}/radio", params, playlist, as_json)


def _show_songs(path: str, params: dict[str, Any], playlist: str | None, as_json: bool) -> None:
    if playlist:
        sys.stdout.buffer.write(Client().send("GET", path, params=params | {"format": playlist}).content)
        return
    reply = Client().call("GET", path, params=params)
    if as_json:
        print_json(reply)
        return
    if reply["fallback"]:
        typer.echo(f"There is too little to go on, so these are {reply['fallback']} songs.", err=True)
    items = (item | {"why": _why(item["reason"])} for item in reply["items"])
    print_records(items, "id", "artist", "title", "genre", "why")


def _why(reason: dict[str, Any]) -> str:
    words = REASONS.get(reason["kind"], reason["kind"].replace("_", " "))
    return words.format(song=reason.get("title") or reason.get("song"))
