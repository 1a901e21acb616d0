"""`segue import`: send a file to the running service, and follow its job."""

from pathlib import Path
from typing import Annotated, Any

import typer

from segue.cli.client import Client
from segue.cli.output import AsJson, plain, print_facts, print_json, progress_bars
from segue.core.values import tidy_name

cli = typer.Typer(help="Bring in songs, plays, a listening history or a backup.", no_args_is_help=True)

File = Annotated[Path, typer.Argument(metavar="FILE", exists=True, dir_okay=False)]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1250. By default it is detected.")]
Dates = Annotated[str | None, typer.Option(help="dmy or mdy: how to read 01/02/2024, if that is unclear.")]

ERRORS_SHOWN = 20


@cli.command()
def songs(
    file: File,
    mode: Annotated[
        str | None,
        typer.Option(help="replace: the file is the whole catalogue, and other songs are withdrawn."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only count what would change.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Replace even if most songs are withdrawn.")] = False,
    encoding: Encoding = None,
    dates: Dates = None,
    as_json: AsJson = False,
) -> None:
    """Import a table of songs, and upload the files named in its `audio` column."""
    client = Client()
    job = _run(client, "songs", file, mode=mode, dry_run=dry_run, force=force, encoding=encoding, dates=dates)
    if job["result"].pop("audio_named") and not dry_run:
        from segue.cli.audio_uploads import upload_audio

        analysed, errors = upload_audio(client, file, encoding=encoding, dates=dates)
        job["result"] |= {"analysed": analysed, "audio_failed": len(errors)}
        job["result"]["errors"] += errors
    _show(job, as_json)


@cli.command()
def plays(
    file: File,
    source: Annotated[str | None, typer.Option(help="Counts from different sources add up.")] = None,
    encoding: Encoding = None,
    dates: Dates = None,
    as_json: AsJson = False,
) -> None:
    """Import a table of user, song, and optionally plays or a time."""
    _show(_run(Client(), "plays", file, source=source, encoding=encoding, dates=dates), as_json)


@cli.command()
def history(
    file: File,
    user: Annotated[str, typer.Option(help="The listener whose history it is.")],
    create_songs: Annotated[
        bool, typer.Option("--create-songs", help="Make a song for each listen that matches none.")
    ] = False,
    encoding: Encoding = None,
    dates: Dates = None,
    as_json: AsJson = False,
) -> None:
    """Import a listening history as a music service exports it, or a table of artist, title and time."""
    options = {"user": user, "create_songs": create_songs, "encoding": encoding, "dates": dates}
    _show(_run(Client(), "history", file, **options), as_json)


@cli.command()
def backup(file: File, as_json: AsJson = False) -> None:
    """Restore what `segue export` wrote, into an empty service."""
    _show(_run(Client(), "backup", file), as_json)


def _run(client: Client, kind: str, file: Path, **options: Any) -> dict[str, Any]:
    params = {name: value for name, value in options.items() if value is not None}
    with progress_bars() as bars, bars.open(file, "rb", description="Uploading") as upload:
        job = client.call(
            "POST", f"/imports/{kind}", params=params, files={"file": (tidy_name(file.name), upload)}
        )
    try:
        return client.finish(job, f"Importing {kind}")
    except KeyboardInterrupt:
        client.call("DELETE", f"/jobs/{job['id']}")
        typer.echo("Cancelled. What was stored stays; import the file again to finish.", err=True)
        raise


def _show(job: dict[str, Any], as_json: bool) -> None:
    result = job["result"]
    if as_json:
        print_json(job)
    else:
        print_facts({name: value for name, value in result.items() if isinstance(value, int)})
        for note in result["notes"]:
            typer.echo(plain(note), err=True)
        for error in result["errors"][:ERRORS_SHOWN]:
            place = f"{error['file']}, line" if "file" in error else "Line"
            typer.echo(plain(f"{place} {error['line']}: {error['detail']}"), err=True)
        if len(result["errors"]) > ERRORS_SHOWN:
            typer.echo("More errors are listed with --json.", err=True)
    if result["rejected"] and not result["imported"]:
        raise typer.Exit(1)
