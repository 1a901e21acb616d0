import sys

import typer

from app.cli import classify, clients, evaluate, imports, keys, service, taste_profile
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
    clients.rebuild,
    classify.classify,
    evaluate.evaluate,
    taste_profile.taste_profile,
):
    cli.command()(command)
cli.add_typer(imports.cli, name="import")
cli.add_typer(keys.cli, name="keys")


def main() -> None:
    try:
        cli()
    except Exception as error:
        sys.exit(f"Error: {_explain(error)}")


def _explain(error: Exception) -> str:
    """What the user can mend, in words. Anything else is a fault in Segue, and keeps its traceback."""
    from pydantic import ValidationError

    from app.outages import describe_outage

    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, ValidationError) and error.title.endswith("Settings"):
        return "; ".join(f"SEGUE_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
    if isinstance(error, OSError):
        return str(error)
    if describe_outage(error):
        return "The database is not answering. `segue doctor` says more."
    raise error
