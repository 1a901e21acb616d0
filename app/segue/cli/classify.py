"""`segue classify`: genre probabilities for files, with no service running."""

import json
from pathlib import Path
from typing import Annotated

import typer

SHOWN_GENRES = 3


def classify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Audio files.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON line per file, with every genre.")
    ] = False,
) -> None:
    """Name the genre of audio files. Needs no running service."""
    from segue.audio.errors import AudioError
    from segue.audio.model import GenreModel
    from segue.core.settings import get_settings

    settings = get_settings()
    model = GenreModel(settings.model, settings.device)

    failed = False
    for file, result in zip(files, model.analyse_many(files), strict=True):
        name = typer.format_filename(file)
        if isinstance(result, AudioError):
            failed = True
            typer.echo(f"{name}: {result}", err=True)
            if as_json:
                typer.echo(json.dumps({"file": name, "error": str(result)}))
            continue
        genres = {
            label: round(p, 6) for label, p in zip(model.info.labels, result.genres.tolist(), strict=True)
        }
        ranked = sorted(genres, key=genres.__getitem__, reverse=True)
        if as_json:
            answer = {"genre": ranked[0], "genres": genres, "duration_s": round(result.duration_s, 3)}
            typer.echo(json.dumps({"file": name, **answer, "model": model.info.name}))
        else:
            typer.echo(f"{name}: " + ", ".join(f"{g} {genres[g]:.0%}" for g in ranked[:SHOWN_GENRES]))
    if failed:
        raise typer.Exit(1)
