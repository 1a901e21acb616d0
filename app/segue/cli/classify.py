"""`segue classify`: what is heard in files, with no service running."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

SHOWN = 3  # Of the genres, and of the moods.


def classify(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Audio files.")],
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON line per file, with every genre.")
    ] = False,
) -> None:
    """Name the genre, tempo, energy and moods of audio files. Needs no running service."""
    from segue.audio.errors import AudioError, Silence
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
                kind = {"kind": "silence"} if isinstance(result, Silence) else {}
                typer.echo(json.dumps({"file": name, "error": str(result), **kind}))
            continue
        genres = {
            label: round(p, 6) for label, p in zip(model.info.labels, result.genres.tolist(), strict=True)
        }
        answer = {"genre": max(genres, key=genres.__getitem__), "genres": genres, **asdict(result.traits)}
        answer |= {"duration_s": round(result.duration_s, 3), "model": model.info.name}
        typer.echo(json.dumps({"file": name, **answer}) if as_json else f"{name}: {_in_words(answer)}")
    if failed:
        raise typer.Exit(1)


def _in_words(answer: dict[str, Any]) -> str:
    if answer["kind"] != "music":
        return str(answer["kind"])
    genres = sorted(answer["genres"].items(), key=lambda genre: -genre[1])[:SHOWN]
    parts = [
        ", ".join(f"{genre} {share:.0%}" for genre, share in genres),
        f"{answer['bpm']:.0f} bpm" if answer["bpm"] else "no steady beat",
        f"energy {answer['energy']:.2f}",
        ", ".join(list(answer["moods"])[:SHOWN]),
    ]
    return "; ".join(parts)
