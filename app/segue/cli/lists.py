"""Recommendations, mixes, radio and paths, as tables or as playlist files."""

import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from segue.cli.client import Client, segment
from segue.cli.derived import given, with_options_of
from segue.cli.everyone import write_everyones_lists
from segue.cli.naming import song_id
from segue.cli.output import AsJson, print_json, print_records

cli = typer.Typer()

Format = Annotated[str | None, typer.Option("--format", help="Print a playlist: m3u8 or jspf.")]
Song = Annotated[str, typer.Argument(help="A song's id or name.")]

LIST = "segue.recommend.lists.schemas:PageOptions"
DEFINITION, QUERY, RADIO, PATH = (
    f"segue.recommend.mixes.schemas:{name}"
    for name in ("Definition", "MixQuery", "RadioOptions", "PathOptions")
)
REASONS = {
    "listened_together": "played with {song}",
    "sounds_like": "sounds like {song}",
    "same_artist": "same artist as {song}",
    "same_album": "same album as {song}",
    "same_tag": "tagged like {song}",
    "same_era": "of the time of {song}",
    "follows": "often follows {song}",
}


@cli.command(cls=with_options_of(LIST))
def recommend(
    context: typer.Context,
    user: Annotated[str | None, typer.Argument()] = None,
    everyone: Annotated[bool, typer.Option("--all", help="Every listener's, as JSON Lines.")] = False,
    output: Annotated[Path | None, typer.Option("-o", "--output", help="With --all, the file.")] = None,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """Show a listener's recommendations."""
    if everyone and not (user or playlist):
        write_everyones_lists(_given(context, LIST), output)
    elif user and not (everyone or output):
        _show_songs(f"/users/{segment(user)}/recommendations", _given(context, LIST), playlist, as_json)
    else:
        raise typer.BadParameter(
            "Name one listener, or give --all. Only --all takes --output, and no --format."
        )


@cli.command(cls=with_options_of(LIST))
def mixes(
    context: typer.Context,
    user: str,
    mix: Annotated[str | None, typer.Argument(help="Such as daily, discover or rediscover.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Draw the mix anew first.")] = False,
    delete: Annotated[bool, typer.Option("--delete", help="Remove the mix, and its playlist.")] = False,
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """List a listener's mixes, or show the songs of one. Filters hold for this once."""
    path, filters = f"/users/{segment(user)}/mixes", _given(context, LIST)
    if mix is None:
        if refresh or delete or playlist or filters:
            raise typer.BadParameter("These options need a mix, such as daily.")
        found = Client().call("GET", path)["items"]
        if as_json:
            print_json(found)
        else:
            print_records(found, "id", "name", "description", "next_refresh_at")
    elif delete:
        Client().call("DELETE", f"{path}/{segment(mix)}")
    else:
        if refresh:
            Client().call("POST", f"{path}/{segment(mix)}/refresh")
        _show_songs(f"{path}/{segment(mix)}", filters, playlist, as_json)


@cli.command(cls=with_options_of(DEFINITION, QUERY))
def save_mix(
    context: typer.Context,
    user: str,
    mix: Annotated[str, typer.Argument(help="An id of your choice, or a ready-made mix to change.")],
    as_json: AsJson = False,
) -> None:
    """Make or replace a mix, from filters and songs. It holds heard songs too, unless told otherwise."""
    path, client = f"/users/{segment(user)}/mixes", Client()
    definition, query = given(context, DEFINITION), _given(context, QUERY)
    from segue.recommend.mixes.schemas import READY_MADE, TASTE_PREFIX

    if not (mix in READY_MADE or mix.startswith(TASTE_PREFIX) or "favourites" in definition):
        query.setdefault("heard", "any")
    _print_songs(client.call("PUT", f"{path}/{segment(mix)}", json=definition | {"query": query}), as_json)


@cli.command(cls=with_options_of(RADIO))
def radio(
    context: typer.Context,
    name: Annotated[str, typer.Argument(help="A song's or an artist's id or name, or an album's id.")],
    of: Annotated[Literal["song", "artist", "album"], typer.Option(help="What that is.")] = "song",
    playlist: Format = None,
    as_json: AsJson = False,
) -> None:
    """Show what to play after a song, or around an artist or an album."""
    start = song_id(Client(), name) if of == "song" else name
    _show_songs(f"/{of}s/{segment(start)}/radio", _given(context, RADIO), playlist, as_json)


@cli.command(cls=with_options_of(PATH))
def path(
    context: typer.Context, start: Song, end: Song, playlist: Format = None, as_json: AsJson = False
) -> None:
    """Show a gradual way from one song to another."""
    first, last = (song_id(Client(), song) for song in (start, end))
    _show_songs(f"/songs/{segment(first)}/path", _given(context, PATH) | {"to": last}, playlist, as_json)


def _given(context: typer.Context, schema: str) -> dict[str, Any]:
    """With each song's name turned into its id."""
    options = given(context, schema)
    for field in options.keys() & {"seeds", "avoid"}:
        options[field] = [song_id(Client(), song) for song in options[field]]
    return options


def _show_songs(path: str, params: dict[str, Any], playlist: str | None, as_json: bool) -> None:
    if playlist:
        sys.stdout.buffer.write(Client().send("GET", path, params=params | {"format": playlist}).content)
    else:
        _print_songs(Client().call("GET", path, params=params), as_json)


def _print_songs(reply: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(reply)
        return
    if not reply["items"]:
        typer.echo("No song fits yet.", err=True)
        return
    if reply["fallback"]:
        typer.echo(f"There is too little to go on, so these are {reply['fallback']} songs.", err=True)
    items = (item | {"why": _why(item["reason"])} for item in reply["items"])
    print_records(items, "id", "artist", "title", "genre", "why")


def _why(reason: dict[str, Any]) -> str:
    words = REASONS.get(reason["kind"], reason["kind"].replace("_", " "))
    return words.format(song=reason.get("title") or reason.get("song"))
