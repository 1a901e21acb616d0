"""A listener's mixes and song radio, as tables or as playlist files."""

import sys
from typing import Annotated, Any

import typer

from app.cli.output import AsJson, print_json, print_table

Format = Annotated[str | None, typer.Option("--format", help="Print a playlist: m3u8 or jspf.")]


def mixes(
    user: str,
    mix: Annotated[str | None, typer.Argument(help="Such as daily, discover or rediscover.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Draw the mix anew first.")] = False,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """List a listener's mixes, or show the songs of one."""
    from app.cli.client import Client, segment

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
        fields = ("id", "name", "description", "next_refresh_at")
        print_table(fields, ([one[field] for field in fields] for one in found))


def radio(
    song: Annotated[str, typer.Argument(help="The id of the song to start from.")],
    user: Annotated[str | None, typer.Option(help="Leave out their recent and disliked songs.")] = None,
    n: Annotated[int, typer.Option("-n", "--n", help="How many songs.")] = 50,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """Show what to play after a song."""
    from app.cli.client import segment

    _show_songs(
        f"/songs/{segment(song)}/radio", {"n": n} | ({"user": user} if user else {}), playlist, as_json
    )


def _show_songs(path: str, params: dict[str, Any], playlist: str | None, as_json: bool) -> None:
    from app.cli.client import Client

    if playlist:
        sys.stdout.buffer.write(Client().send("GET", path, params=params | {"format": playlist}).content)
        return
    reply = Client().call("GET", path, params=params)
    if as_json:
        print_json(reply)
    else:
        fields = ("id", "artist", "title", "genre")
        print_table(fields, ([item[field] for field in fields] for item in reply["items"]))
