"""`segue status` and `segue rebuild`."""

from typing import Annotated

import typer

from segue.cli.client import Client
from segue.cli.output import AsJson, print_facts, print_json, print_result


def status(as_json: AsJson = False) -> None:
    """Show what the service holds and what it is doing."""
    reply = Client().call("GET", "/status")
    if as_json:
        print_json(reply)
    else:
        print_facts(reply)


def rebuild(
    user: Annotated[list[str] | None, typer.Option(help="Only this listener's profile; repeatable.")] = None,
    method: Annotated[str | None, typer.Option(help="Only profiles by permutation or umda.")] = None,
    as_json: AsJson = False,
) -> None:
    """Rebuild profiles and the ranking now, rather than when the service would."""
    client = Client()
    job = client.call("POST", "/rebuilds", json={"users": user, "method": method})
    print_result(client.finish(job, "Rebuilding"), as_json)
