"""Connecting a listener's player."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

import typer

from segue.cli.client import Client, segment
from segue.cli.output import AsJson, plain, print_facts, print_json, print_records
from segue.core.errors import Invalid, NotFound
from segue.sources.playlist_files import PERMIT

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
def playlists(
    user: User,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Such as MPD's playlist_directory.")],
    relative_to: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write paths relative to this, such as MPD's music_directory."),
    ] = None,
    prefix: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="The player knows the folder OLD as NEW.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Keep each of the listener's mixes in a folder as an .m3u file. Run it on the service's machine."""
    pairs = [mapping.partition("=") for mapping in prefix or ()]
    if not all(old and equals for old, equals, _ in pairs):
        raise Invalid("--prefix takes OLD=NEW, such as /srv/music=/music.")
    try:
        folder.expanduser().mkdir(parents=True, exist_ok=True)
        (folder.expanduser() / PERMIT).touch()
    except OSError as error:
        raise Invalid(f"Cannot write in {folder}: {error.strerror}.") from None
    body = {
        "folder": _whole(folder),
        "relative_to": relative_to and _whole(relative_to),
        "prefixes": {_whole(Path(old)): new for old, _, new in pairs},
    }
    _run("PUT", user, "/playlists", as_json, json=body)


@cli.command()
def scrobbler(user: User, as_json: AsJson = False) -> None:
    """Make a token, and show what to enter in each player that scrobbles to ListenBrainz."""
    url, token = _address_and_key(user, "write", "scrobbler")
    settings = [
        ("Navidrome", "ListenBrainz.BaseURL", f"{url}/1/"),
        ("Jellyfin", "ListenBrainz API URL", url),
        ("multi-scrobbler", "url", url),
        ("multi-scrobbler", "username", user),
        ("Web Scrobbler", "API URL", f"{url}/1/submit-listens"),
        ("each of them", "token", token),
    ]
    _show_settings({"url": f"{url}/1/", "token": token}, settings, as_json)


@cli.command()
def instant_mix(user: User, as_json: AsJson = False) -> None:
    """Make a key, and show what to enter in AudioMuse-AI's plugin for Navidrome or Jellyfin."""
    if all(connection["songs"] is None for connection in _connections(user)):
        raise NotFound(
            f"{user!r} has no music server. First run `segue connect subsonic` or `segue connect jellyfin`."
        )
    url, token = _address_and_key(user, "read", "instant mix")
    settings = [
        ("Navidrome", "ND_AGENTS", "audiomuseai,deezer,lastfm,listenbrainz"),
        ("Navidrome's plugin", "AudioMuse-AI API URL", url),
        ("Jellyfin's plugin", "Backend URL", url),
        ("either plugin", "API Token", token),
    ]
    _show_settings({"url": url, "token": token}, settings, as_json)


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


def _whole(path: Path) -> str:
    return str(path.expanduser().absolute())


def _address_and_key(user: str, scope: str, name: str) -> tuple[str, str]:
    from segue.core.settings import get_settings

    client = Client()
    key = client.call("POST", "/keys", json={"scope": scope, "user": user, "name": name})["key"]
    return str(get_settings().public_url or client.url).rstrip("/"), key


def _show_settings(facts: dict[str, str], settings: list[tuple[str, str, str]], as_json: bool) -> None:
    headings = ("player", "setting", "value")
    if as_json:
        print_json(facts | {"settings": [dict(zip(headings, row, strict=True)) for row in settings]})
        return
    # Not as a table, which would fold a long token over two lines.
    for player, setting, value in settings:
        print(f"{player:20}{setting:22}{plain(value)}")
    if urlsplit(facts["url"]).hostname in ("127.0.0.1", "localhost", "::1"):
        print(
            "A player on another machine or in a container cannot reach this address. For one that it can, "
            "start Segue with `--host 0.0.0.0`, and set SEGUE_PUBLIC_URL.",
            file=sys.stderr,
        )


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
        print(f"For Instant Mix in the player, run `segue connect instant-mix {plain(shlex.quote(user))}`.")


def _show(connections: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        print_json(connections)
    else:
        print_records(
            connections, "kind", "url", "username", "state", "songs", "waiting", "succeeded_at", "error"
        )
