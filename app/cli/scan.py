"""Commands that give songs their audio: from a music folder, or from providers of clips."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from app.cli.output import AsJson, plain, print_json, print_table
from app.errors import Invalid

if TYPE_CHECKING:
    from app.cli.client import Client

MANIFEST_FIELDS = ("song", "provider", "track", "artist", "title", "url", "state", "reason")


def scan(
    folder: Annotated[Path | None, typer.Argument(help="Default: every music folder.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Stop scanning it. Its songs stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and analyse a music folder, and keep it scanned from then on. Nothing is written there."""
    from app.cli.client import Client
    from app.scans import folders

    if forget:
        if folder is None:
            raise Invalid("Name the folder to forget.")
        folders.forget(folders.real_path(folder))
        return
    client = Client()
    job = _start_scan(client, folders.real_path(folder)) if folder else client.call("POST", "/scans")
    _show(client.finish(job, "Scanning"), as_json)


def fetch(
    again: Annotated[bool, typer.Option("--again", help="Also ask for songs that had no clip.")] = False,
    manifest: Annotated[bool, typer.Option("--manifest", help="Only list what was found so far.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask the enabled providers for clips of the songs that have no audio, and analyse them."""
    from app.cli.client import Client

    client = Client()
    if not manifest:
        _show(client.finish(client.call("POST", "/fetches", json={"again": again}), "Fetching"), as_json)
    elif as_json:
        for entry in client.items("/fetches/manifest"):
            print_json(entry)
    else:
        entries = client.items("/fetches/manifest")
        print_table(MANIFEST_FIELDS, ([entry[name] for name in MANIFEST_FIELDS] for entry in entries))


def _start_scan(client: "Client", folder: Path) -> Any:
    from app.cli.client import Refused
    from app.scans import folders

    body = {"path": folders.shown(folder)}
    if any(Path(body["path"]).is_relative_to(known["path"]) for known in client.items("/folders")):
        return client.call("POST", "/scans", json=body)
    if not folder.is_dir():
        raise Invalid(f"{plain(body['path'])} is not a folder.")
    # Only the operator can write to the data folder, which is how the service knows that it may read this.
    folders.remember(folder)
    try:
        return client.call("POST", "/scans", json=body)
    except Refused:
        folders.forget(folder)
        raise


def _show(job: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(job)
        return
    errors = job["result"].pop("errors", [])
    print_table(["", ""], job["result"].items())
    for error in errors:
        typer.echo(plain(f"{error['path']}: {error['detail']}"), err=True)
