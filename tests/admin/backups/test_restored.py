"""A restored service behaves as the original would."""

import os

from sqlalchemy import select

from segue.audio.synthetic import synthetic_clip
from segue.db.tables import songs
from tests.admin.backups.archives import download, rewritten
from tests.admin.pausing import workers_paused
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.imports.sending import failure, imported, send
from tests.sources.scans.conftest import Music
from tests.sources.scans.library import retag, write_song
from tests.sources.scrobbles.scrobbling import listen, submit
from tests.upgrades.fixtures import unpack


def test_writes_during_a_restore_are_refused_for_now_and_nothing_is_lost(service):
    service.add_song("s", artist="Nina Simone", title="Solace")
    imported(service, "plays", "ana,s,250\n")
    ok(service.put("/users/ana/ratings/s", json={"rating": 5}))
    player = service.client(service.new_key(user="ana"))
    backup = download(service)
    service.empty()

    with workers_paused(service):
        restore = send(service, "backup", backup)
        play = {"plays": [{"user": "newcomer", "song": "another"}]}
        for refused in (submit(player, listen("Solace")), service.post("/plays", json=play)):
            assert (refused.status_code, "Retry-After" in refused.headers) == (503, True)
        assert "being restored" in refusal(send(service, "backup", backup), 503)
        ok(service.get("/songs"))
    eventually(lambda: submit(player, listen("Solace")).is_success)
    service.finish(restore)
    (song,) = service.json("/users/ana/export")["songs"]
    assert (song["plays"], song["rating"]) == (251, 5)


def test_a_play_just_before_a_restore_does_not_pass_for_the_backups_own(new_service, tmp_path):
    unpack("full-0002", tmp_path)
    service = new_service()
    # The backup's first listener and first song, which get the same keys here.
    service.play("u1", "with/audio")
    assert "empty one" in failure(service, "backup", (tmp_path / "backup.zip").read_bytes())
    assert service.play_counts("u1") == {"with/audio": 1}


def test_a_song_deleted_or_replaced_during_an_export_is_restored_as_it_then_was(sqlite_service):
    service, clips = sqlite_service, [synthetic_clip(n, n, seconds=1) for n in range(3)]
    for song in "abc":
        service.finish(service.upload(song, clips[0]))
    (kept, audio), (deleted, _), (replaced, _) = service.sql(
        select(songs.c.id, songs.c.audio).order_by(songs.c.audio)
    )
    # The export waits at this pipe, which stands in for the first file that it copies.
    pipe = service.data_dir / "storage" / audio.removeprefix("upload:")
    pipe.unlink()
    os.mkfifo(pipe)
    export = service.post("/exports")
    with pipe.open("wb") as file:
        pipe.unlink()
        ok(service.delete(f"/songs/{deleted}"))
        ok(service.upload(replaced, clips[1]))
        file.write(clips[2])
    backup = download(service, export)
    service.settle()
    service.empty()

    imported(service, "backup", backup)
    service.settle()
    playable = {song["id"]: song["has_audio"] for song in service.items("/songs")}
    assert playable == {kept: True, replaced: True}
    assert [service.get(f"/songs/{song}/audio").content for song in (replaced, kept)] == clips[1:]


def test_a_song_whose_audio_an_earlier_export_missed_has_none(sqlite_service):
    service = sqlite_service
    service.finish(service.upload("a", synthetic_clip(0, 0, seconds=1)))
    backup = rewritten(download(service), "audio/", lambda _: None)
    service.empty()
    imported(service, "backup", backup)
    assert not service.json("/songs/a")["has_audio"]


def test_a_scan_after_a_restore_sees_what_changed_since_the_backup_and_analyses_nothing(
    sqlite_service, tmp_path
):
    service = sqlite_service
    music = Music(service, tmp_path.resolve() / "music")
    for seed, title in enumerate(("kept", "deleted", "retagged")):
        write_song(music / f"{title}.flac", seed, 2, artist="Band", title=title)
    music.scan()
    ids, backup = music.ids(), download(service)
    (music / "deleted.flac").unlink()
    retag(music / "retagged.flac", title="renamed")
    music.configure()
    service.empty()

    imported(service, "backup", backup)
    music.configure(music.folder)
    try:
        music.scan()
    finally:
        music.configure()
    listed = service.json("/users/nobody/recommendations")["items"]
    assert {song["title"]: song["id"] for song in listed} == {"kept": ids["kept"], "renamed": ids["retagged"]}
    assert music.audio("kept") == (music / "kept.flac").read_bytes()
    assert service.items("/jobs", kind="analyse") == []
