"""Scanning a music folder, beside Supysonic's scanner. Both write to SQLite, and neither analyses audio.

python -m benchmarks.scan [--files 2000] [--folder DIR]
"""

import argparse
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from tests.sources.scans.library import retag, write_song

CLIPS = 10
CLIP_SECONDS = 30
TRACKS_AN_ALBUM = 10


def make_library(folder: Path, count: int) -> None:
    """Half MP3 and half FLAC, in folders by artist and album."""
    clips = [
        write_song(folder.parent / f"{n}.{'mp3' if n % 2 else 'flac'}", n, CLIP_SECONDS) for n in range(CLIPS)
    ]
    for n in range(count):
        album, clip = n // TRACKS_AN_ALBUM, clips[n % CLIPS]
        path = folder / f"Artist {album // 3}" / f"Album {album}" / f"{n}{clip.suffix}"
        path.parent.mkdir(parents=True, exist_ok=True)
        retag(
            shutil.copy(clip, path), artist=f"Artist {album // 3}", album=f"Album {album}", title=f"Song {n}"
        )


def segue_scanner(folder: Path, work: Path) -> Callable[[], int]:
    os.environ |= {"SEGUE_DATA_DIR": str(work / "segue"), "SEGUE_DATABASE_URL": "", "SEGUE_BROKER_URL": ""}
    from sqlalchemy import func, select, update

    from segue.db.migrate import migrate
    from segue.db.transactions import writing
    from segue.jobs.running import Job
    from segue.jobs.tables import jobs
    from segue.sources.scans.jobs import SCAN, request_scan
    from segue.sources.scans.reading import read_folders
    from segue.sources.scans.report import Progress
    from segue.sources.scans.saving import save_changes
    from segue.sources.scans.tables import files

    migrate()

    def scan() -> int:
        with writing() as db:
            claim = update(jobs).where(jobs.c.id == request_scan(db, [folder]).id).values(state="running")
            progress = Progress(Job(db.execute(claim.returning(jobs)).one(), SCAN))
        read_folders(progress, [os.fsencode(folder)], None)
        save_changes(progress)
        with writing() as db:
            return db.execute(select(func.count()).select_from(files)).scalar_one()

    return scan


def supysonic_scanner(folder: Path, work: Path) -> Callable[[], int]:
    from supysonic import db
    from supysonic.managers.folder import FolderManager
    from supysonic.scanner import Scanner

    db.init_database(f"sqlite:///{work}/supysonic.db")
    FolderManager.add("music", str(folder))

    def scan() -> int:
        scanner = Scanner()
        scanner.queue_folder("music")
        scanner.run()
        return int(db.Track.select().count())

    return scan


def compare(name: str, scanners: list[Callable[[], int]]) -> None:
    walls, cpus, counts = [], [], []
    for scan in scanners:
        wall, cpu = time.perf_counter(), time.process_time()
        counts.append(scan())
        walls.append(time.perf_counter() - wall)
        cpus.append(time.process_time() - cpu)
    assert counts[0] == counts[1], f"The scanners found different numbers of files: {counts}"
    ratios = f"{walls[1] / walls[0]:.1f}× | {cpus[1] / cpus[0]:.1f}×"
    print(f"| {name} | {counts[0]:,} | {walls[0]:.2f} | {walls[1]:.2f} | {ratios} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=2000, help="how many files to generate")
    parser.add_argument("--folder", type=Path, help="scan this folder instead; it is only read")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        work = Path(name).resolve()
        folder = options.folder.resolve() if options.folder else work / "music"
        if not options.folder:
            make_library(folder, options.files)
        scanners = [segue_scanner(folder, work), supysonic_scanner(folder, work)]
        print("| scan | files | Segue, s | Supysonic, s | times as fast | by CPU time |")
        print("|---|--:|--:|--:|--:|--:|")
        compare("first", scanners)
        compare("nothing changed", scanners)
        if not options.folder:
            for artist in sorted(folder.iterdir())[::10]:
                artist.rename(folder / f"Moved {artist.name}")
            compare("a tenth moved", scanners)


if __name__ == "__main__":
    main()
