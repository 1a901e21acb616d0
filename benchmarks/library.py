"""How scanning a library and matching its listens grow with its size, in CPU time, on SQLite.

python -m benchmarks.library [--files 10000 100000]

The files are tiny and are not analysed. Each has three listens, half of them stored before the scan.
A tenth of the titles are "Intro" or "Track 01", a tenth are duets, and a tenth are also on a compilation.
"""

import argparse
import io
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from more_itertools import sliced
from mutagen import id3

from benchmarks.scan import segue_scanner

RATE = 1000


def describe(number: int) -> dict:
    album, track = divmod(number, 10)
    # A few artists have most of the albums.
    artist = f"Artist {int(album**0.7)}" if album % 20 else "Prolific Composer"
    song = {"artists": [artist], "title": f"Song {number}", "album": f"Album {album}", "track": track + 1}
    if track == 0:
        song["title"] = "Intro" if album % 2 else "Track 01"
    elif track == 1:
        song["artists"] = [artist, f"Guest {album % 500}"]
    elif track == 9:
        song = describe(number - 1) | {"album": f"Hits {album // 20}", "track": album % 20 + 1}
    return song


def make_library(folder: Path, count: int) -> None:
    """WAV files of a second of noise, with ID3 tags."""
    for number in range(count):
        song, tags, tag_bytes = describe(number), id3.ID3(), io.BytesIO()
        frames = {id3.TPE1: "artists", id3.TIT2: "title", id3.TALB: "album"}
        for frame, name in frames.items():
            tags.add(frame(text=song[name]))
        tags.add(id3.TRCK(text=str(song["track"])))
        tags.save(tag_bytes, padding=lambda _: 0)
        chunks = {
            b"fmt ": struct.pack("<HHIIHH", 1, 1, RATE, RATE, 1, 8),
            b"data": random.Random(number).randbytes(RATE),
            b"id3 ": tag_bytes.getvalue(),
        }
        body = b"WAVE" + b"".join(name + struct.pack("<I", len(data)) + data for name, data in chunks.items())
        path = folder / str(number // 1000) / str(number // 10) / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"RIFF" + struct.pack("<I", len(body)) + body)


def record_history(numbers: range, count: int) -> None:
    from segue.core.listen import Listen
    from segue.db.transactions import writing
    from segue.library.listeners.listens import record_listens

    for some in sliced(numbers, 1000):
        listens = []
        for number in some:
            song = describe(int(count * random.Random(number).random() ** 2))
            names = {"artist": " & ".join(song["artists"]), "title": song["title"], "album": song["album"]}
            listens.append(Listen("me", "lastfm", at=1.2e9 + 600 * number, **names))
        with writing() as db:
            record_listens(db, listens)


def measure(count: int, work: Path) -> None:
    folder = work / "music"
    make_library(folder, count)
    scan = segue_scanner(folder, work)

    def move_and_scan() -> None:
        for part in sorted(folder.iterdir())[::10]:
            part.rename(folder / f"moved {part.name}")
        scan()

    steps: list[Callable[[], object]] = [
        lambda: record_history(range(0, 3 * count, 2), count),
        scan,
        lambda: record_history(range(1, 3 * count, 2), count),
        scan,
        move_and_scan,
    ]
    seconds = []
    for step in steps:
        started = time.process_time()
        step()
        seconds.append(time.process_time() - started)
    print(f"| {count:,} | {' | '.join(f'{cpu:.1f}' for cpu in seconds)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--one", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        with tempfile.TemporaryDirectory() as work:
            measure(options.one, Path(os.path.realpath(work)))
        return
    print("| files | listens before, s | first scan, s | listens after, s | rescan, s | a tenth moved, s |")
    print("|--:|--:|--:|--:|--:|--:|", flush=True)
    for count in options.files:
        # A process has one database.
        subprocess.run([sys.executable, "-m", "benchmarks.library", "--one", str(count)], check=True)


if __name__ == "__main__":
    main()
