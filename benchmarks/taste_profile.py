"""`segue taste-profile` against the same job in pandas, in chunks of 20,000 rows.

python -m benchmarks.taste_profile TRIPLETS [--more-than 1000]
"""

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CHUNK_ROWS = 20_000
TOP_SONGS = 1500
# The real list drops 18,913 songs, which hold one row in twenty.
MISMATCHED_SONGS = 18_913


def with_pandas(path: Path, mismatches: Path, more_than: int, out: Path) -> None:
    """Two passes in bounded memory: count each listener's songs, then gather the heavy listeners' rows."""
    import pandas as pd

    def chunks():
        return pd.read_csv(path, sep="\t", names=["user", "song", "plays"], chunksize=CHUNK_ROWS)

    # An index keeps its hash table from chunk to chunk, which `isin` would build anew.
    dropped = pd.Index(mismatches.read_text().split())
    counts = pd.concat(chunk.user[dropped.get_indexer(chunk.song) < 0].value_counts() for chunk in chunks())
    counts = counts.groupby(level=0).sum()
    heavy = counts.index[counts > more_than]
    rows = pd.concat(chunk[heavy.get_indexer(chunk.user) >= 0] for chunk in chunks())
    rows = rows[dropped.get_indexer(rows.song) < 0]
    top = rows.groupby("song").size().sort_values(ascending=False, kind="stable").head(TOP_SONGS)
    rows[rows.song.isin(top.index)].to_csv(out, sep="\t", header=False, index=False)


def measure(command: list) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes of a process, start-up included."""
    started = time.perf_counter()
    process = subprocess.Popen([str(part) for part in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {json.dumps(command, default=str)}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak


def write_mismatches(path: Path, target: Path) -> None:
    with path.open() as file:
        songs = sorted({line.split("\t")[1] for line in file.readlines(60_000_000)})
    target.write_text("\n".join(songs[7::10][:MISMATCHED_SONGS]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("triplets", type=Path, help="user<TAB>song<TAB>plays")
    parser.add_argument("--more-than", type=int, default=1000)
    parser.add_argument("--pandas-in", type=Path, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if folder := args.pandas_in:
        with_pandas(args.triplets, folder / "mismatches.txt", args.more_than, folder / "pandas.tsv")
        return
    with TemporaryDirectory() as scratch:
        folder, common = Path(scratch), [args.triplets, "--more-than", args.more_than]
        write_mismatches(args.triplets, folder / "mismatches.txt")
        segue = [Path(sys.executable).with_name("segue"), "taste-profile", *common]
        segue += ["--mismatches", folder / "mismatches.txt", "--out", folder]
        # The first run fills the page cache for both, and compiles Segue's scanner if nothing has yet.
        measure(segue)
        results = {"Segue": measure(segue)}
        results["pandas"] = measure([sys.executable, "-m", __spec__.name, *common, "--pandas-in", folder])
        outputs = [sorted((folder / name).read_text().splitlines()) for name in ("plays.tsv", "pandas.tsv")]
    if outputs[0] != outputs[1]:
        sys.exit("The two results differ.")
    print(f"{args.triplets.stat().st_size / 1e9:.2f} GB in, the same {len(outputs[0]):,} rows out of both.\n")
    print("| | wall s | CPU s | peak MB | wall time against Segue |\n|---|---:|---:|---:|---:|")
    for name, (wall, cpu, peak) in results.items():
        print(f"| {name} | {wall:.1f} | {cpu:.1f} | {peak:,.0f} | {wall / results['Segue'][0]:.1f}x |")


if __name__ == "__main__":
    main()
