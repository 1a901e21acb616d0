"""Connecting a listener's player."""

import sys
from typing import Annotated, Any

import typer

from segue.cli.client import Client, segment
from segue.cli.output import AsJson, plain, print_facts, print_json, print_records
from segue.core.errors import NotFound

cli = typer.Typer(help="Connect a music server, a player or ListenBrainz.", no_args_is_help=True)

User = Annotated[str, typer.Argument(help="The listener.")]
Kind = Annotated[str, typer.Argument(help="The connection's kind, as `segue connect list` shows it.")]
Username = Annotated[str | None, typer.Option(help="Their name there, if it is not USER.")]


@cli.command()
def subsonic(
    user: User,
    url: Annotated[str, typer.Argument(help="The server's address, such as http://localhost:4533.")],
    username: Username = None,
    api_key: Annotated[bool, typer.Option("--api-key", help="Ask for an API key, not a password.")] = False,
    as_json: AsJson = False,
) -> None:
    """Sync with Navidrome or another Subsonic server, and keep the listener's mixes there as playlists.

    It asks for the password, or reads it from standard input."""
    if api_key:
        login = {"api_key": _ask_secret("API key"), "username": username}
    else:
        login = {"password": _ask_secret("Password"), "username": username or user}
    _run("PUT", user, "/subsonic", as_json, json={"url": url, **login})


@cli.command()
def jellyfin(
    user: User,
    url: Annotated[str, typer.Argument(help="The server's address, such as http://localhost:8096.")],
    username: Username = None,
    as_json: AsJson = False,
) -> None:
    """Sync with Jellyfin, and keep the listener's mixes there as private playlists.

    It asks for the password, or reads it from standard input."""
    login = {"url": url, "username": username or user, "password": _ask_secret("Password")}
    _run("PUT", user, "/jellyfin", as_json, json=login)


@cli.command()
def scrobbler(user: User, as_json: AsJson = False) -> None:
    """Make a token, and show what to enter in a player that scrobbles to ListenBrainz."""
    client = Client()
    key = client.call("POST", "/keys", json={"scope": "write", "user": user, "name": "scrobbler"})
    settings = {"url": f"{client.url.rstrip('/')}/1/", "token": key["key"]}
    if as_json:
        print_json(settings)
    else:
        print(f"ListenBrainz URL  {settings['url']}\nToken             {settings['token']}")


@cli.command()
def listenbrainz(
    user: User,
    url: Annotated[str | None, typer.Option(help="Another server that speaks its API.")] = None,
    as_json: AsJson = False,
) -> None:
    """Pass the listener's scrobbles on to ListenBrainz.

    It asks for their ListenBrainz token, or reads it from standard input."""
    login = {"token": _ask_secret("ListenBrainz token")} | ({"url": url} if url else {})
    _show([Client().call("PUT", f"{_path(user)}/listenbrainz", json=login)], as_json)


@cli.command("list")
def list_connections(user: User, as_json: AsJson = False) -> None:
    """Show a listener's connections, and how they are doing."""
    _show(_connections(user), as_json)


@cli.command()
def sync(user: User, kind: Kind = "", as_json: AsJson = False) -> None:
    """Sync now, rather than when the service would. Without KIND, all but the relay to ListenBrainz."""
    kinds = [kind] if kind else [one["kind"] for one in _connections(user) if one["waiting"] is None]
    if not kinds:
        raise NotFound(f"{user!r} has no music server and no playlist folder. `segue connect` makes one.")
    for one in kinds:
        _run("POST", user, f"/{segment(one)}/sync", as_json)


@cli.command()
def remove(user: User, kind: Kind) -> None:
    """Forget a login. Songs, plays and playlists stay."""
    waiting = sum(one["waiting"] or 0 for one in _connections(user) if one["kind"] == kind)
    Client().call("DELETE", f"{_path(user)}/{segment(kind)}")
    print(f"{plain(user)} is no longer connected to {kind}.")
    if waiting:
        print(f"Listens that were waiting, and will not be passed on: {waiting:,}. Segue still has them.")


def _ask_secret(name: str) -> str:
    """Never an argument, which the shell's history and the list of processes would show."""
    if sys.stdin.isatty():
        return str(typer.prompt(name, default="", show_default=False, hide_input=True, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _path(user: str) -> str:
    return f"/users/{segment(user)}/connections"


def _connections(user: str) -> list[dict[str, Any]]:
    return list(Client().items(_path(user)))


def _run(method: str, user: str, path: str, as_json: bool, **options: Any) -> None:
    client = Client()
    job = client.finish(client.call(method, _path(user) + path, **options), "Syncing")
    if as_json:
        print_json(job)
        return
    print_facts(job["result"])
    if job["result"].get("added"):
        print("The new songs are being analysed, and the mixes will follow. `segue status` shows progress.")


def _show(connections: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(connections)
    else:
        print_records(
            connections, "kind", "url", "username", "state", "songs", "waiting", "succeeded_at", "error"
        )
