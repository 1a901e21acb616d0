"""`segue scan`: music folders."""

from pathlib import Path
from typing import Annotated, Any

import typer

from segue.cli.client import Client, Refused
from segue.cli.output import AsJson, plain, print_facts, print_json
from segue.core.errors import Invalid


def scan(
    folder: Annotated[Path | None, typer.Argument(help="Default: every music folder.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Stop scanning it. Its songs stay.")] = False,
    as_json: AsJson = False,
) -> None:
    """Read and analyse a music folder, and keep it scanned from then on. Nothing is written there."""
    from segue.sources.scans import folders

    if forget:
        if folder is None:
            raise Invalid("Name the folder to forget.")
        folders.forget(folders.real_path(folder))
        return
    client = Client()
    job = _start_scan(client, folders.real_path(folder)) if folder else client.call("POST", "/scans")
    job = client.finish(job, "Scanning")
    if as_json:
        print_json(job)
        return
    errors, notes = job["result"].pop("errors"), job["result"].pop("notes")
    print_facts(job["result"])
    for note in notes:
        typer.echo(plain(note), err=True)
    for error in errors:
        typer.echo(plain(f"{error['path']}: {error['detail']}"), err=True)


def _start_scan(client: Client, folder: Path) -> Any:
    from segue.sources.scans import folders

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
