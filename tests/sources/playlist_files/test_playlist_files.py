import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from segue.sources.playlist_files import PERMIT
from segue.sources.playlist_files.folder import write_playlists
from segue.sources.playlist_files.writing import as_player_sees
from segue.sources.scans.folders import LIST_FILE
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.scans.library import write_song

FOLDER = "/users/ana/connections/playlists"
ODD_NAMES = [
    "#1 Hits/a.ogg",
    "space last .ogg",
    'Ünï & "co"/100% [b]; \\c.ogg',
    "坂本/e\u0301.ogg",
    "http:/x.ogg",
]


@contextmanager
def mpd(folder, music, playlists):
    """A real MPD, as a function from a command to the values in its reply."""
    settings = {"music_directory": music, "playlist_directory": playlists, "db_file": folder / "mpd.db"}
    settings |= {"bind_to_address": folder / "mpd", "zeroconf_enabled": "no"}
    lines = [f'{name} "{value}"' for name, value in settings.items()]
    (folder / "mpd.conf").write_text("\n".join([*lines, 'audio_output {\ntype "null"\nname "none"\n}\n']))
    process = subprocess.Popen(["mpd", "--no-daemon", folder / "mpd.conf"], stderr=subprocess.DEVNULL)
    try:
        with socket.socket(socket.AF_UNIX) as client:
            eventually(lambda: client.connect_ex(str(folder / "mpd")) == 0)
            replies = client.makefile(encoding="utf-8")
            replies.readline()

            def ask(command, field):
                client.sendall(f"{command}\n".encode())
                values = []
                while (line := replies.readline()) != "OK\n":
                    assert line and not line.startswith("ACK"), line
                    values += [line[len(field) + 2 : -1]] if line.startswith(f"{field}: ") else []
                return values

            eventually(lambda: not ask("status", "updating_db"))
            yield ask
    finally:
        process.kill()
        process.wait()


@pytest.fixture
def scanned(sqlite_service, tmp_path):
    for number, name in enumerate([*ODD_NAMES, "line\nbreak.ogg"]):
        write_song(tmp_path / "music" / name, number, 2, artist=f"Artist {number}", title=f"#{number}\n/etc")
    sqlite_service.cli("scan", tmp_path / "music")
    yield sqlite_service
    (sqlite_service.data_dir / LIST_FILE).unlink()


@pytest.mark.skipif(
    not shutil.which("mpd"), reason="mpd is not on PATH; scripts/install-test-programs has it."
)
def test_mpd_lists_each_mix_and_loads_every_entry(scanned, tmp_path, tmp_path_factory):
    service, music, folder = scanned, tmp_path / "music", tmp_path / "playlists"
    service.add_song("no file", artist="Somebody", title="Else")
    ok(service.put("/users/ana/mixes/odd", json={"name": "../Rock: 'n' / roll"}))
    with mpd(tmp_path_factory.mktemp("mpd"), music, folder.mkdir() or folder) as ask:
        for options in (["--relative-to", music], []):
            service.cli("connect", "playlists", "ana", folder, *options)
            service.settle()
            names = ask("listplaylists", "playlist")
            assert {"Daily mix (Segue)", "Discover (Segue)", "_._Rock_ 'n' _ roll (Segue)"} <= set(names)
            for name in ("Daily mix (Segue)", "_._Rock_ 'n' _ roll (Segue)"):
                ask("clear", "")
                ask(f'load "{name}"', "")
                assert sorted(ask("playlistinfo", "file")) == sorted(ODD_NAMES)

    ok(service.delete("/users/ana/mixes/odd"))
    service.settle()
    assert not list(folder.glob("*Rock*"))


def test_only_the_operator_chooses_the_folder(service, tmp_path):
    body = {"folder": str(tmp_path)}
    assert PERMIT in refusal(service.put(FOLDER, json=body), 422)
    (tmp_path / PERMIT).touch()
    ana = service.client(service.new_key(user="ana"))
    for client in (ana, service.client(service.new_key())):
        refusal(client.put(FOLDER, json=body), 403)
    service.finish(service.put(FOLDER, json=body))
    assert service.items("/users/ana/connections")[0]["url"] == str(tmp_path)

    (tmp_path / PERMIT).unlink()
    service.finish(ana.post(f"{FOLDER}/sync"), "failed")
    shown = ana.get("/users/ana/connections")
    assert (ok(shown)["items"][0]["state"], str(tmp_path) in shown.text) == ("failing", False)


def test_no_file_that_segue_did_not_write_is_touched(tmp_path):
    (tmp_path / PERMIT).touch()
    write_playlists(tmp_path, "bo", [("Mix", b"bo's\n")])
    write_playlists(tmp_path, "ana", [("Old", b"old\n")])
    shutil.copy(tmp_path / "Old (Segue).m3u", tmp_path / "Kept.m3u")
    (tmp_path / "Mix (Segue 2).m3u").write_text("by hand")
    (tmp_path / "Mix (Segue 3).m3u").symlink_to(tmp_path / "nowhere")
    (tmp_path / "Folder.m3u").mkdir()
    others = {path: path.lstat() for path in tmp_path.iterdir() if path.name != "Old (Segue).m3u"}

    mixes = [("Mix", b"first\n"), ("Mix", b"second\n"), ("é" * 250, b"long\n")]
    write_playlists(tmp_path, "ana", mixes)
    written = {path: path.stat().st_ino for path in tmp_path.iterdir() if path not in others}
    assert {path.name: path.read_text().splitlines()[-1] for path in written} == {
        "Mix (Segue 4).m3u": "first",
        "Mix (Segue 5).m3u": "second",
        f"{'é' * 100} (Segue).m3u": "long",
    }
    write_playlists(tmp_path, "ana", mixes)
    assert {path: path.stat().st_ino for path in written} == written
    write_playlists(tmp_path, "ana", [])
    assert {path: path.lstat().st_mtime_ns for path in tmp_path.iterdir()} == {
        path: status.st_mtime_ns for path, status in others.items()
    }


def test_a_failed_write_leaves_the_old_playlist_whole(tmp_path, monkeypatch):
    (tmp_path / PERMIT).touch()
    write_playlists(tmp_path, "ana", [("Mix", b"old\n")])
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    monkeypatch.setattr(os, "fsync", lambda _: os.close(-1))
    with pytest.raises(OSError):
        write_playlists(tmp_path, "ana", [("Mix", b"new\n")])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("relative_to", "prefixes", "expected"),
    [
        ("/srv/music/playlists", {}, "../A/b.flac"),
        (None, {"/srv/music": "/music/", "/srv": "/other"}, "/music/A/b.flac"),
        (None, {"/srv/mus": "/music"}, "/srv/music/A/b.flac"),
        (None, {"/srv/music": "/"}, "/A/b.flac"),
        (None, {"/srv/music": ""}, "A/b.flac"),
        (None, {"/srv/music": "M:\\"}, "M:\\A\\b.flac"),
    ],
)
def test_a_path_is_written_as_the_player_knows_it(relative_to, prefixes, expected):
    assert as_player_sees(Path("/srv/music/A/b.flac"), relative_to=relative_to, prefixes=prefixes) == expected
