"""Labelled clips from a folder or a manifest, and ways to split them."""

import hashlib
import random
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from segue.core.errors import Invalid
from segue.formats.tabular.batches import TableError
from segue.formats.tabular.columns import read_columns
from segue.formats.tabular.headers import Layout

SPLITS = ("train", "valid", "test", "excluded")

_MANIFEST = Layout(
    spellings={
        "path": "path file filename audio",
        "label": "label genre",
        "artist": "artist",
        "split": "split",
    },
    required=("path", "label"),
)
_TEMPI = Layout(spellings={"path": "path file filename audio", "bpm": "bpm tempo"}, required=("path", "bpm"))


@dataclass(frozen=True)
class Clip:
    path: Path
    label: str
    artist: str = ""
    split: str = "train"

    @property
    def group(self) -> str:
        """Clips of one group stay on one side of a split: an artist is easier to learn than a genre."""
        return self.artist.casefold() or str(self.path)

    @cached_property
    def digest(self) -> str:
        """Of the file's content, so that moving the data loses neither the cache nor the checkpoints."""
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


def read_clips(source: Path) -> list[Clip]:
    """Clips from a folder with one subfolder per label, or from a table that lists them."""
    clips = _read_folder(source) if source.is_dir() else _read_manifest(source)
    if not clips:
        raise Invalid(f"{source} has no clips: give one subfolder per label, or a manifest")
    spellings: dict[str, str] = {}
    for clip in clips:
        if any(unicodedata.category(character) in ("Cc", "Cs") for character in clip.label):
            raise Invalid(f"the label {clip.label!r} has a character that cannot be shown")
        if (other := spellings.setdefault(clip.label.casefold(), clip.label)) != clip.label:
            raise Invalid(f"the labels {other!r} and {clip.label!r} differ only in case: choose one")
    return clips


def read_tempi(table: Path) -> dict[Path, float]:
    """Beats a minute, by each file's resolved path."""
    tempi = {}
    for row in _read_rows(table, _TEMPI):
        try:
            tempi[_file_of(table, row).resolve()] = bpm = float(row["bpm"])
        except (TypeError, ValueError):
            bpm = 0
        if not 0 < bpm < 1000:
            raise Invalid(f"{table}, line {row['line']}: {row['bpm']!r} is not a number of beats a minute")
    return tempi


def files_in(*folders: Path) -> list[Path]:
    """At any depth, without hidden ones."""
    return [
        path
        for folder in folders
        for path in sorted(folder.rglob("*"))
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]


def _read_folder(folder: Path) -> list[Clip]:
    labelled = (path for path in files_in(folder) if path.parent != folder)
    return [Clip(path, label=_text(path.relative_to(folder).parts[0])) for path in labelled]


def _read_rows(table: Path, layout: Layout) -> list[dict[str, Any]]:
    try:
        return [row for block in read_columns(table, layout, None) for row in block.frame.to_dicts()]
    except TableError as error:
        raise Invalid(f"{table}: {error}") from error


def _file_of(table: Path, row: dict[str, Any]) -> Path:
    return table.parent / str(row["path"] or "").replace("\\", "/")


def _read_manifest(manifest: Path) -> list[Clip]:
    clips: dict[Path, Clip] = {}
    for row in _read_rows(manifest, _MANIFEST):
        label, artist, split = (_text(row.get(name)) for name in ("label", "artist", "split"))
        file = _file_of(manifest, row)
        clip = Clip(file, label, artist, split.lower() or "train")
        if fault := row["fault"] or _fault(clip, clips.setdefault(file, clip)):
            raise Invalid(f"{manifest}, line {row['line']}: {fault}")
    return list(clips.values())


def _text(cell: object) -> str:
    return "" if cell is None else " ".join(unicodedata.normalize("NFC", str(cell)).split())


def _fault(clip: Clip, first: Clip) -> str | None:
    if not clip.label:
        return "the label is empty"
    if clip.split not in SPLITS:
        return f"the split {clip.split!r} is not one of {', '.join(SPLITS)}"
    if clip != first:
        return f"{clip.path} is listed again, with another label, artist or split"
    if not clip.path.is_file():
        return f"there is no file {clip.path}"
    return None


def clips_to_score(clips: Sequence[Clip]) -> list[Clip]:
    if all(clip.split == "train" for clip in clips):
        return list(clips)
    if not (tests := [clip for clip in clips if clip.split == "test"]):
        raise Invalid("no clip has the split 'test'")
    return tests


def split_at_random(clips: Sequence[Clip], seed: int) -> list[Clip]:
    """The study's split: a half, a quarter and a quarter of all clips, whoever their artist is."""
    order = random.Random(seed).sample(range(len(clips)), len(clips))
    names = ("train", "train", "valid", "test")
    return [replace(clip, split=names[place % 4]) for clip, place in zip(clips, order, strict=True)]


def assign_folds(clips: Sequence[Clip], folds: int, seed: int) -> list[int]:
    """A fold for each clip. An artist is never divided, and each label is spread as evenly as that allows."""
    groups: dict[str, list[Clip]] = defaultdict(list)
    for clip in clips:
        groups[clip.group].append(clip)
    names = random.Random(seed).sample(list(groups), len(groups))
    sizes: list[Counter[str]] = [Counter() for _ in range(folds)]
    fold_of = {}
    for name in sorted(names, key=lambda name: -len(groups[name])):
        labels = [clip.label for clip in groups[name]]
        loads = [(sum(size[label] for label in labels), size.total()) for size in sizes]
        fold_of[name] = loads.index(min(loads))
        sizes[fold_of[name]].update(labels)
    return [fold_of[clip.group] for clip in clips]
