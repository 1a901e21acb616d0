import sys

import typer

from app.cli import (
    classify,
    clients,
    connect,
    evaluate,
    export,
    imports,
    keys,
    mixes,
    scan,
    service,
    taste_profile,
)
from app.errors import Problem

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
    clients.status,
    clients.recommend,
    mixes.mixes,
    mixes.radio,
    clients.rebuild,
    export.export,
    scan.scan,
    scan.fetch,
    classify.classify,
    evaluate.evaluate,
    taste_profile.taste_profile,
):
    cli.command()(command)
cli.add_typer(imports.cli, name="import")
cli.add_typer(connect.cli, name="connect")
cli.add_typer(keys.cli, name="keys")


def main() -> None:
    try:
        cli()
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")


def _explain(error: Exception) -> str:
    """What the user can mend, in words. Anything else is a fault in Segue, and keeps its traceback."""
    if isinstance(error, Problem | OSError):
        return str(error)
    from app.outages import describe_outage

    if describe_outage(error):
        return "The database is not answering. `segue doctor` says more."
    raise error
