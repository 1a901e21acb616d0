"""Finding the audio files under the music folders.

Paths are bytes, since a name need not be text, and have no link in them, so a file has only one.
"""

# pathlib takes no bytes.
# ruff: noqa: PTH112, PTH120, PTH122

import os
import stat
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from segue.audio.decoder import SUFFIXES
from segue.sources.scans.folders import is_under
from segue.sources.scans.ignoring import Ignoring

AUDIO_SUFFIXES = tuple(map(os.fsencode, SUFFIXES))
# Pictures, notes, playlists and checksums, which nobody expects to become songs.
COMPANION_SUFFIXES = frozenset(
    b" .accurip .bmp .db .ffp .gif .htm .html .ini .jpeg .jpg .json .log .lrc .m3u .m3u8 .md5 .nfo .nsp .pdf "
    b".pls .png .sfv .tif .tiff .txt .url .webp .xml .xspf".split(b" ")
)
# Raise it when more is read from a file, and the next scan reads every file again.
STAMP_PREFIX = "v2 "
# Bins, backups and thumbnails. A leading dot says nothing: "...And Justice for All" is an album.
SKIPPED_FOLDERS = frozenset(
    b"#recycle #snapshot $RECYCLE.BIN .AppleDouble .git .snapshot .snapshots .stversions .Trash .Trashes "
    b".zfs @eaDir @Recycle lost+found".split()
)
# A bin on Linux, and the metadata that macOS leaves beside each file on a foreign disk.
SKIPPED_PREFIXES = (b".Trash-", b"._")

LEADS_OUTSIDE = "This link leads out of the music folders. To follow it, add its target with `segue scan`."
NO_MUSIC = (
    "No audio file is here. If the disk is not mounted, mount it: its songs have been left as they were."
)


class Found(NamedTuple):
    size: int
    # Differs once the file has been written to. Tag editors can put `mtime` back, but not `ctime`.
    stamp: str
    # The music folder or the mount point that it is on, whichever is nearer.
    volume: bytes


def suffix_of(path: bytes) -> bytes:
    return os.path.splitext(path)[1].lower()


class Walk:
    def __init__(self, roots: Sequence[bytes], on_folder: Callable[[], None] = lambda: None) -> None:
        self.files: dict[bytes, Found] = {}
        # By path, why it could not be looked at.
        self.errors: dict[bytes, str] = {}
        # Audio files that `.nomedia` or `.ndignore` keeps out, and files that are of no use to a scan.
        self.ignored: set[bytes] = set()
        self.others: list[bytes] = []
        self._roots, self._ignoring = roots, Ignoring(roots)
        self._volumes = {root: root for root in roots}
        self._occupied: dict[bytes, bool] = {}
        self._waiting, seen = list(roots), set[bytes]()
        while self._waiting:
            if (folder := self._waiting.pop()) not in seen:
                seen.add(folder)
                on_folder()
                self._list(folder)

    def has_music(self, folder: bytes) -> bool:
        if folder not in self._occupied:
            self._occupied[folder] = any(is_under(path, folder) for path in chain(self.files, self.ignored))
        return self._occupied[folder]

    def has_lost(self, path: bytes, volume: bytes) -> bool:
        """Whether a file that was not found is surely gone, rather than out of sight."""
        if not (any(is_under(path, root) for root in self._roots) and self.has_music(volume)):
            return False
        while path != volume and path not in self.errors:
            path = os.path.dirname(path)
        return path not in self.errors

    def _list(self, folder: bytes) -> None:
        ignored = False
        try:
            volume, ignored = self._volume(folder), self._ignoring.has_folder(folder)
            with os.scandir(folder) as listing:
                entries = list(listing)
        except OSError as error:
            if not ignored:
                self.errors[folder] = f"The folder cannot be read: {error.strerror}."
            return
        for entry in entries:
            if entry.name in SKIPPED_FOLDERS or entry.name.startswith(SKIPPED_PREFIXES):
                continue
            try:
                if entry.is_symlink():
                    self._follow(entry.path)
                elif entry.is_dir():
                    self._waiting.append(entry.path)
                elif entry.name.lower().endswith(AUDIO_SUFFIXES):
                    self._add(entry.path, entry.stat(), volume)
                elif suffix_of(entry.name) not in COMPANION_SUFFIXES and not self._ignoring.has_file(
                    entry.path
                ):
                    self.others.append(entry.path)
            except OSError as error:
                self.errors[entry.path] = f"The file cannot be read: {error.strerror}."

    def _follow(self, link: bytes) -> None:
        target = os.path.realpath(link)
        is_folder = os.path.isdir(target)
        if not (is_folder or link.lower().endswith(AUDIO_SUFFIXES)) or self._ignoring.has_file(link):
            return
        if not any(is_under(target, root) for root in self._roots):
            self.errors[link] = LEADS_OUTSIDE
        elif is_folder:
            self._waiting.append(target)
        else:
            self._add(target, os.lstat(target), self._volume(os.path.dirname(target)))

    def _add(self, path: bytes, status: os.stat_result, volume: bytes) -> None:
        if self._ignoring.has_file(path):
            self.ignored.add(path)
        # Opening a pipe would never return.
        elif stat.S_ISREG(status.st_mode):
            stamp = f"{STAMP_PREFIX}{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
            self.files[path] = Found(status.st_size, stamp, volume)

    def _volume(self, folder: bytes) -> bytes:
        if folder not in self._volumes:
            parent = os.path.dirname(folder)
            mounted = os.lstat(folder).st_dev != os.lstat(parent).st_dev
            self._volumes[folder] = folder if mounted else self._volume(parent)
        return self._volumes[folder]
