"""Only the operator decides which folders are read."""

import json

from segue.sources.scans.folders import LIST_FILE
from tests.harness.service import refusal
from tests.sources.scans.library import write_song


def test_paths_outside_the_music_folders_are_refused_alike(music, service, tmp_path):
    private = write_song(tmp_path / "music-private/a.wav", 1).parent
    (music / "link").symlink_to(private)
    paths = (private, tmp_path, tmp_path / "absent", music / "link", music / "../music-private", "music")
    details = {refusal(service.post("/scans", json={"path": str(path)}), 403) for path in paths}
    assert len(details) == 1
    assert "segue scan DIR" in details.pop()
    refusal(service.client(service.new_key("write")).post("/scans"), 403)
    assert service.items("/jobs") == []


def test_links_out_are_followed_only_to_another_music_folder(music, tmp_path):
    private = write_song(tmp_path.resolve() / "private/a.wav", 1)
    write_song(music / "own.wav", 2)
    (music / "folder").symlink_to(private.parent)
    (music / "file.wav").symlink_to(private)

    errors = music.scan()["errors"]
    assert [error["path"] for error in errors] == [str(music / "file.wav"), str(music / "folder")]
    assert all("leads out" in error["detail"] for error in errors)
    assert set(music.songs()) == {"own"}

    music.configure(music.folder, private.parent)
    assert music.scan() == {"files": 2, "added": 1, "analysed": 1}


def test_a_file_swapped_for_a_link_is_not_served(music, service, tmp_path):
    path = write_song(music / "a.wav", 1)
    music.scan()
    (tmp_path / "diary").write_text("private")
    path.unlink()
    path.symlink_to(tmp_path / "diary")
    refusal(service.get(f"/songs/{music.ids()['a']}/audio"), 404)


def test_the_command_adds_a_folder_and_forgets_it(sqlite_service, tmp_path):
    service, folder = sqlite_service, write_song(tmp_path.resolve() / "My music/a.wav", 1).parent
    (folder / "bad.mp3").write_text("not audio")
    assert "segue scan DIR" in refusal(service.post("/scans"), 409)
    assert "is not a folder" in service.cli("scan", tmp_path / "typo", check=False).stderr
    try:
        assert f"{folder}/bad.mp3: not audio" in service.cli("scan", folder).stderr
        assert service.items("/folders") == [{"path": str(folder), "available": True, "files": 1}]
        assert json.loads(service.cli("scan", "--json").stdout)["result"]["files"] == 2

        service.cli("scan", "--forget", folder)
        refusal(service.post("/scans", json={"path": str(folder)}), 403)
        assert [song["missing"] for song in service.items("/songs")] == [False]
    finally:
        (service.data_dir / LIST_FILE).unlink(missing_ok=True)
