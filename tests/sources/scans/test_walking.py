import os

import pytest

from segue.sources.scans.walking import Walk


@pytest.fixture
def root(tmp_path):
    for name in ("a/1.mp3", "b/2.flac"):
        touch(tmp_path / name)
    return os.fsencode(tmp_path.resolve())


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


def test_bins_and_metadata_are_passed_over(root, tmp_path):
    for name in ("a/._1.mp3", "a/@eaDir/1.mp3", ".Trash-1000/files/3.mp3", "a/list.m3u", ".38 Special/4.mp3"):
        touch(tmp_path / name)
    found = {path.removeprefix(root) for path in Walk([root]).files}
    assert found == {b"/a/1.mp3", b"/b/2.flac", b"/.38 Special/4.mp3"}


def test_a_file_is_found_once_however_many_ways_lead_to_it(root, tmp_path):
    (tmp_path / "a/to b").symlink_to("../b")
    (tmp_path / "b/to a").symlink_to("../a")
    (tmp_path / "favourite.mp3").symlink_to("a/1.mp3")
    walk = Walk([root, root + b"/a"])
    assert (set(walk.files), walk.errors) == ({root + b"/a/1.mp3", root + b"/b/2.flac"}, {})


def test_files_in_a_folder_that_cannot_be_listed_are_not_lost(root, monkeypatch):
    scandir = os.scandir

    # File modes would not stop the root user, who often runs the tests.
    def refusing(folder):
        if folder == root + b"/a":
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refusing)
    walk = Walk([root])
    assert walk.errors == {root + b"/a": "The folder cannot be read: Permission denied."}
    assert not walk.has_lost(root + b"/a/disc 2/1.mp3", root)
    assert walk.has_lost(root + b"/b/3.flac", root)


def test_files_on_a_disk_mounted_inside_are_not_lost_with_it(root, tmp_path, monkeypatch):
    lstat, disk = os.lstat, root + b"/a"

    def on_another_device(path):
        mode, inode, device, *rest = lstat(path)
        return os.stat_result((mode, inode, device + path.startswith(disk), *rest))

    with monkeypatch.context() as mounted:
        mounted.setattr(os, "lstat", on_another_device)
        volumes = {path: found.volume for path, found in Walk([root]).files.items()}
    assert volumes == {disk + b"/1.mp3": disk, root + b"/b/2.flac": root}

    (tmp_path / "a/1.mp3").unlink()
    assert not Walk([root]).has_lost(disk + b"/1.mp3", disk)


@pytest.mark.parametrize(
    ("markers", "kept"),
    [
        ({"a/.nomedia": "anything"}, {"b/2.flac"}),
        ({"a/.ndignore": "# no patterns\n"}, {"b/2.flac"}),
        ({".ndignore": "\ufeff*.mp3 \r\n!\r\n"}, {"b/2.flac"}),
        ({".ndignore": "deep/\n"}, {"a/1.mp3", "b/2.flac"}),
        ({"a/.ndignore": "/3.mp3\n/1.mp3"}, {"a/deep/3.mp3", "b/2.flac"}),
        ({".ndignore": "*.mp3", "a/deep/.ndignore": "!3.mp3"}, {"a/deep/3.mp3", "b/2.flac"}),
        ({".nomedia": ""}, set()),
    ],
)
def test_ignored_files_are_left_out_by_whichever_way_they_are_reached(root, tmp_path, markers, kept):
    touch(tmp_path / "a/deep/3.mp3")
    (tmp_path / "b/link").symlink_to("../a/deep")
    for name, text in markers.items():
        (tmp_path / name).write_text(text)
    walk = Walk([root])
    assert {path.removeprefix(root + b"/").decode() for path in walk.files} == kept
    assert (len(walk.ignored), walk.errors, walk.has_music(root)) == (3 - len(kept), {}, True)
