import sys
from typing import Annotated

import typer

from segue.cli import (
    classify,
    connect,
    evaluate,
    export,
    fetch,
    imports,
    keys,
    library,
    lists,
    scan,
    service,
    status,
    taste_profile,
)
from segue.core.errors import Problem

cli = typer.Typer(
    help="Music recommendations from what people play and how songs sound.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    service.serve,
    service.worker,
    service.migrate,
    service.doctor,
    status.status,
    status.rebuild,
    export.export,
    scan.scan,
    fetch.fetch,
    classify.classify,
    evaluate.evaluate,
    taste_profile.taste_profile,
):
    cli.command()(command)
cli.add_typer(lists.cli)
cli.add_typer(imports.cli, name="import")
cli.add_typer(connect.cli, name="connect")
cli.add_typer(library.songs, name="songs")
cli.add_typer(library.artists, name="artists")
cli.add_typer(library.listens, name="listens")
cli.add_typer(keys.cli, name="keys")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"segue {version('segue')}")
        raise typer.Exit


@cli.callback()
def _options(
    _version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        cli()
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")


def _explain(error: Exception) -> str:
    """What the user can mend, in words. Anything else is a fault in Segue, and keeps its traceback."""
    if isinstance(error, Problem | OSError):
        return str(error)
    from segue.core.outages import describe_outage

    if outage := describe_outage(error):
        return f"{outage.partition('.')[0]}. `segue doctor` says more."
    raise error
