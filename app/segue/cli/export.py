"""`segue export`: the backup."""

import os
import time
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated

import typer

from segue.cli.client import Client
from segue.cli.output import AsJson, print_json, progress_bars
from segue.core.errors import Conflict, Problem


def export(
    file: Annotated[
        Path | None, typer.Argument(help="A new file, or a folder for segue-backup-TIME.zip [default: here].")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write everything to a zip of open files, which `segue import backup` restores."""
    import httpx

    if file is None or file.is_dir():
        file = (file or Path()) / time.strftime("segue-backup-%Y%m%d-%H%M%S.zip")
    if file.exists():
        raise Conflict(f"{file} exists. Name another file, or remove it first.")
    client = Client()
    file.parent.mkdir(parents=True, exist_ok=True)
    # A draft that only its owner can read, and that gets its name once it is whole.
    with NamedTemporaryFile(dir=file.parent, prefix=".segue-", delete=False) as draft:
        try:
            result = client.finish(client.call("POST", "/exports"), "Exporting")["result"]
            with client.http.stream("GET", result["url"]) as response, progress_bars() as bars:
                bar = bars.add_task("Downloading", total=result["bytes"])
                for block in response.raise_for_status().iter_bytes():
                    bars.advance(bar, draft.write(block))
            draft.flush()
            os.fsync(draft.fileno())
            Path(draft.name).rename(file)
        except httpx.HTTPError as error:
            raise Problem(f"The download failed ({error}). Run `segue export` again.") from error
        finally:
            Path(draft.name).unlink(missing_ok=True)
    client.call("DELETE", result.pop("url"))
    if as_json:
        print_json({"file": str(file), **result})
    else:
        rows = result["rows"]
        typer.echo(
            f"Wrote {file}: {rows['songs']:,} songs, {rows['users']:,} listeners, {result['bytes']:,} bytes."
        )
