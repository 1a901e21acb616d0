"""`segue fetch`: clips from providers."""

from typing import Annotated

import typer

from segue.cli.client import Client
from segue.cli.output import AsJson, print_json, print_records, print_result


def fetch(
    again: Annotated[bool, typer.Option("--again", help="Also ask for songs that had no clip.")] = False,
    manifest: Annotated[bool, typer.Option("--manifest", help="Only list what was found so far.")] = False,
    as_json: AsJson = False,
) -> None:
    """Ask the enabled providers for clips of the songs that have no audio, and analyse them."""
    client = Client()
    if manifest:
        _list_manifest(client, as_json)
        return
    job = client.finish(client.call("POST", "/fetches", json={"again": again}), "Fetching")
    print_result(job, as_json)


def _list_manifest(client: Client, as_json: bool) -> None:
    entries = client.items("/fetches/manifest")
    if as_json:
        for entry in entries:
            print_json(entry)
    else:
        print_records(entries, "song", "provider", "track", "artist", "title", "url", "state", "reason")
