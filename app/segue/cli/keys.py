from typing import Annotated

import typer

from segue.cli.client import Client
from segue.cli.output import AsJson, print_json, print_records

cli = typer.Typer(help="Make, list and revoke API keys.", no_args_is_help=True)


@cli.command()
def create(
    scope: Annotated[str, typer.Option(help="read, write or admin.")] = "write",
    user: Annotated[str | None, typer.Option(help="Bind it to this listener.")] = None,
    name: Annotated[str | None, typer.Option(help="A note of what it is for.")] = None,
    expires_at: Annotated[str | None, typer.Option(help="Such as 2030-01-31T00:00:00Z.")] = None,
    audio: Annotated[bool | None, typer.Option(help="Whether it may play audio.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    body = {"scope": scope, "user": user, "name": name, "expires_at": expires_at, "audio": audio}
    reply = Client().call("POST", "/keys", json=body)
    if as_json:
        print_json(reply)
    else:
        print(reply["key"])


@cli.command("list")
def list_keys(as_json: AsJson = False) -> None:
    """List the keys, but for the first admin key, which is not in the database."""
    keys = list(Client().items("/keys"))
    if as_json:
        print_json(keys)
    else:
        print_records(keys, "id", "scope", "user", "name", "audio", "created_at", "expires_at")


@cli.command()
def revoke(key_id: Annotated[int, typer.Argument(metavar="ID", help="From `segue keys list`.")]) -> None:
    """Revoke a key."""
    Client().call("DELETE", f"/keys/{key_id}")
    print(f"Key {key_id} is revoked.")
