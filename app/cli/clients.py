"""Commands that ask the running service one thing."""

from typing import Annotated, Any

import typer

from app.cli.output import AsJson, print_json, print_table

REASONS = {
    "listened_together": "played with {song}",
    "sounds_like": "sounds like {song}",
    "same_artist": "same artist as {song}",
}


def status(as_json: AsJson = False) -> None:
    """Show what the service holds and what it is doing."""
    from app.cli.client import Client

    reply = Client().call("GET", "/status")
    if as_json:
        print_json(reply)
    else:
        print_table(["", ""], _flatten(reply))


def recommend(
    user: str,
    n: Annotated[int, typer.Option("-n", "--n", help="How many songs.")] = 20,
    strategy: Annotated[
        str, typer.Option(help="hybrid, eda-permutation, eda-umda, content or popular.")
    ] = "hybrid",
    genre: Annotated[list[str] | None, typer.Option(help="Only this genre; repeat for several.")] = None,
    songs: Annotated[str, typer.Option(help="all, new or played.")] = "all",
    heard: Annotated[str, typer.Option(help="Songs that they have heard: no, any or only.")] = "no",
    as_json: AsJson = False,
) -> None:
    """Show a listener's recommendations."""
    from app.cli.client import Client, segment

    params = {"n": n, "strategy": strategy, "genre": genre or [], "songs": songs, "heard": heard}
    reply = Client().call("GET", f"/users/{segment(user)}/recommendations", params=params)
    if as_json:
        print_json(reply)
        return
    if reply["fallback"]:
        typer.echo(f"Too little is known of this listener, so these are {reply['fallback']} songs.", err=True)
    fields = ("id", "artist", "title", "genre")
    rows = ([*(item[name] for name in fields), _why(item["reason"])] for item in reply["items"])
    print_table([*fields, "why"], rows)


def rebuild(
    user: Annotated[list[str] | None, typer.Option(help="Only this listener's profile; repeatable.")] = None,
    method: Annotated[str | None, typer.Option(help="Only profiles by permutation or umda.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild profiles and the ranking now, rather than when the service would."""
    from app.cli.client import Client

    client = Client()
    job = client.finish(
        client.call("POST", "/rebuilds", json={"users": user, "method": method}), "Rebuilding"
    )
    if as_json:
        print_json(job)
    else:
        print_table(["", ""], _flatten(job["result"]))


def _why(reason: dict[str, Any]) -> str:
    return REASONS.get(reason["kind"], reason["kind"].replace("_", " ")).format(song=reason.get("song"))


def _flatten(facts: dict[str, Any], prefix: str = "") -> list[tuple[str, object]]:
    rows: list[tuple[str, object]] = []
    for name, value in facts.items():
        label = prefix + name.replace("_", " ")
        if isinstance(value, dict):
            rows += _flatten(value, f"{label} ")
        else:
            rows.append((label, ", ".join(map(str, value)) if isinstance(value, list) else value))
    return rows
