"""Drop mismatched songs, keep the heaviest listeners, and list the songs that most of them play."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from segue.formats.tabular.archives import unpacked
from segue.formats.tabular.batches import TableError, collect
from segue.formats.tabular.columns import peek
from segue.formats.tabular.partitions import ByListener
from segue.formats.tabular.plays import read_plays
from segue.formats.tabular.songs import read_songs
from segue.formats.tabular.text import open_text
from segue.formats.taste_profile.shortlist import shortlist

MISMATCH = re.compile(r"^\s*ERROR: <(\S+) \S+>", re.MULTILINE)
ERRORS_SHOWN = 20
PLAYS_FILE, TOP_SONGS_FILE = OUTPUTS = "plays.tsv", "top_songs.csv"


@dataclass
class Summary:
    rows: int = 0
    clean_rows: int = 0
    listeners: int = 0
    listener_rows: int = 0
    top_songs: int = 0
    kept_songs: int = 0
    kept_rows: int = 0
    rejected: int = 0
    errors: list[dict[str, object]] = field(default_factory=list)


def read_song_ids(path: Path) -> set[str]:
    """From `sid_mismatches.txt`, a list of one id a line, or a song table."""
    with open_text(path, None) as file:
        sample = peek(file)
        if MISMATCH.search(sample):
            return set(MISMATCH.findall(file.read()))
        one_word_a_line = all(len(line.split()) <= 1 for line in sample.splitlines())
        if one_word_a_line and re.fullmatch(r"[\w\s.:/-]*", sample):
            return set(file.read().split())
    songs, rejected = collect(read_songs(path))
    if len(rejected):
        raise TableError("Line {}: {}".format(*rejected.row(0)))
    return set(songs["id"])


def reduce_taste_profile(
    path: Path,
    out: Path,
    *,
    dropped: Collection[str] = (),
    more_than: int = 1000,
    top_songs: int = 1500,
    keep: Collection[str] | None = None,
) -> Summary:
    """Write `top_songs.csv`, and to `plays.tsv` the rows of the songs to `keep`, by default the top songs."""
    summary = Summary()
    with TemporaryDirectory(prefix="segue-") as scratch, unpacked(path) as plain:
        folder = Path(scratch)
        scan = shortlist(plain, folder / "shortlist.tsv", dropped=dropped, more_than=more_than)
        rows = _read_clean(folder / "shortlist.tsv" if scan else plain, folder, dropped, summary)
        if scan:
            summary.rows, summary.clean_rows = scan.rows, scan.clean_rows
        for index, part in enumerate(rows.parts()):
            pairs = part.group_by("user", "song").agg(pl.col("plays").sum()).filter(pl.col("plays") > 0)
            heavy = pairs.filter(pl.len().over("user") > more_than).sort("user", "song")
            summary.listeners += heavy["user"].n_unique()
            summary.listener_rows += len(heavy)
            heavy.write_parquet(folder / f"heavy-{index:03}.parquet")
        files = sorted(folder.glob("heavy-*.parquet"))
        listeners = pl.scan_parquet(files, glob=False).group_by(id="song").len("listeners")
        ranked = listeners.sort("listeners", "id", descending=[True, False]).collect(engine="streaming")
        top = ranked.head(top_songs)
        kept = top if keep is None else ranked.filter(pl.col("id").is_in(_as_list(keep)))
        out.mkdir(parents=True, exist_ok=True)
        top.write_csv(out / TOP_SONGS_FILE)
        with (out / PLAYS_FILE).open("wb") as target:
            for file in files:
                chosen = pl.read_parquet(file, glob=False).filter(pl.col("song").is_in(kept["id"].implode()))
                chosen.write_csv(target, separator="\t", include_header=False)
    summary.top_songs, summary.kept_songs = len(top), len(kept)
    summary.kept_rows = int(kept["listeners"].sum())
    return summary


def _as_list(ids: Collection[str]) -> pl.Series:
    return pl.Series(list(ids), dtype=pl.String).implode()


def _read_clean(path: Path, folder: Path, dropped: Collection[str], summary: Summary) -> ByListener:
    rows, unwanted = ByListener(folder), _as_list(dropped)
    for batch in read_plays(path):
        clean = batch.rows.select("user", "song", "plays").filter(~pl.col("song").is_in(unwanted))
        rows.add(clean)
        summary.rows += len(batch.rows)
        summary.clean_rows += len(clean)
        summary.rejected += len(batch.rejected)
        summary.errors += batch.rejected.head(ERRORS_SHOWN - len(summary.errors)).to_dicts()
    return rows
