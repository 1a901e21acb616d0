"""Commands that run the service's own parts."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from segue.cli.output import print_table
from segue.core.errors import Invalid


def serve(
    host: Annotated[str, typer.Option(help="0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    processes: Annotated[int, typer.Option(min=1, help="API processes.")] = 1,
    worker: Annotated[bool, typer.Option(help="Also run a worker.")] = True,
    demo: Annotated[bool, typer.Option("--demo", help="Use a separate folder of synthetic data.")] = False,
    music: Annotated[
        list[Path] | None, typer.Option(exists=True, file_okay=False, help="A music folder to keep scanned.")
    ] = None,
) -> None:
    """Migrate, then run the API and a worker until Ctrl-C."""
    from segue.cli import serving

    if demo and not worker:
        raise Invalid("The demo needs a worker to analyse its songs. Leave out --no-worker.")
    if demo:
        serving.use_demo_folder()
    if music:
        folders = [os.environ.get("SEGUE_MUSIC_DIRS", ""), *(str(folder.resolve()) for folder in music)]
        os.environ["SEGUE_MUSIC_DIRS"] = os.pathsep.join(filter(None, folders))
    serving.run(host=host, port=port, processes=processes, worker=worker, demo=demo)


def worker(
    queue: Annotated[
        list[str] | None, typer.Option(help="interactive, bulk or gpu; repeatable. Default: all three.")
    ] = None,
) -> None:
    """Run a worker alone."""
    from segue.db import migrate as schema
    from segue.jobs.kinds import QUEUES

    if unknown := set(queue or ()) - set(QUEUES):
        raise Invalid(f"There is no queue {unknown.pop()!r}. The queues are {', '.join(QUEUES)}.")
    schema.migrate()
    os.execv(sys.executable, [sys.executable, "-P", "-m", "segue_workers", *(queue or ())])


def migrate() -> None:
    """Bring the database up to this version."""
    from segue.db import migrate as schema

    schema.migrate()
    print("The database is up to date.")


def doctor() -> None:
    """Check the database, storage, broker, workers, jobs, model and device, and say how to fix each."""
    from segue.admin.operations.doctor import examine

    findings = list(examine())
    print_table(["", "", ""], ([part, "ok" if sound else "FAULT", words] for part, sound, words in findings))
    if not all(sound for _, sound, _ in findings):
        raise typer.Exit(1)
