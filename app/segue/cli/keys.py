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
    as_json: AsJson = False,
) -> None:
    """Make a key and print it. It cannot be shown again."""
    reply = Client().call("POST", "/keys", json={"scope": scope, "user": user, "name": name})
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
        print_records(keys, "id", "scope", "user", "name", "created_at")


@cli.command()
def revoke(key_id: Annotated[int, typer.Argument(metavar="ID", help="From `segue keys list`.")]) -> None:
    """Revoke a key."""
    Client().call("DELETE", f"/keys/{key_id}")
    print(f"Key {key_id} is revoked.")
