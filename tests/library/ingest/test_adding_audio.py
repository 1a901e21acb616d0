"""Audio that comes without a song's id."""

import pytest

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok, refusal
from tests.sources.imports.sending import imported
from tests.sources.scans.library import write_song

FIRST, SECOND, THIRD = (synthetic_clip(style, seed=0, seconds=3) for style in range(3))


def add(service, name, audio, state="succeeded"):
    return service.finish(service.post("/audio", files={"file": (name, audio)}), state)


def audio_by_song(service):
    service.settle()
    return {
        song["id"]: service.get(f"/songs/{song['id'].replace('#', '%23')}/audio").content
        if song["has_audio"]
        else None
        for song in service.items("/songs")
    }


def stored_files(service):
    return set((service.data_dir / "storage" / "audio").glob("*"))


@pytest.mark.parametrize("files_first", [True, False])
def test_files_plays_and_a_table_come_together_in_either_order(service, files_first):
    def drop_files():
        for name, audio in {"s1.wav": FIRST, "x/A/01.wav": SECOND, "x/B/01.WAV": THIRD}.items():
            assert add(service, name, audio)["file"] == name

    def drop_tables():
        imported(service, "plays", "user,song,plays\nana,s1,3\nana,a,1")
        imported(
            service, "songs", "id,title,audio\na,Ay,../A/01.wav\nb,Bee,C:\\Music\\B\\01.wav\nc,Sea,C/01.wav"
        )

    for step in (drop_files, drop_tables)[:: 1 if files_first else -1]:
        step()
    assert audio_by_song(service) == {"s1": FIRST, "a": SECOND, "b": THIRD, "c": None}
    assert [service.json(f"/songs/{song}")["analysis"] for song in ("s1", "a", "b")] == ["done"] * 3
    assert service.play_counts("ana") == {"s1": 3, "a": 1}


def test_plays_follow_an_upload_to_the_song_of_a_later_table(sqlite_service):
    service = sqlite_service
    add(service, "one.wav", FIRST)
    service.play("ana", "one")
    imported(service, "songs", "id,audio\ns1,one.wav")
    assert audio_by_song(service) == {"one": None, "s1": FIRST}
    made, named = service.items("/songs")
    assert (made["withdrawn"], made["recording"]) == (True, named["recording"])


def test_tags_or_a_name_find_a_song_but_a_chance_id_does_not(sqlite_service, tmp_path):
    service = sqlite_service
    for song, title in {"1": "Other", "2": "Tagged", "3": "Named"}.items():
        service.add_song(song, artist="Solo" if song == "1" else "Duo", title=title)
    tagged = write_song(tmp_path / "1.mp3", 1, artist="Duo", title="Tagged").read_bytes()
    add(service, "1.mp3", tagged)
    add(service, "Duo - Named.wav", FIRST)
    assert audio_by_song(service) == {"1": None, "2": tagged, "3": FIRST}
    fourth = write_song(tmp_path / "4.mp3", 4, title="Fourth", tracknumber="4").read_bytes()
    assert add(service, "4.mp3", fourth)["result"]["song"].startswith("4 #")


def test_a_namesake_is_another_song_and_a_repeat_is_not(sqlite_service):
    service, before = sqlite_service, stored_files(sqlite_service)
    ids = [add(service, "01 Intro.wav", audio)["result"]["song"] for audio in (FIRST, SECOND, FIRST, SECOND)]
    assert ids[:2] == ids[2:]
    assert audio_by_song(service) == {"01 Intro": FIRST, ids[1]: SECOND}
    assert [song["title"] for song in service.items("/songs")] == ["01 Intro"] * 2
    assert len(stored_files(service) - before) == 2


@pytest.mark.parametrize("bad", [b"not audio", synthetic_clip(0, 0, seconds=0.05)], ids=["text", "too short"])
def test_a_file_that_fails_leaves_nothing_and_can_be_sent_again(service, bad):
    before = stored_files(service)
    job = add(service, "one.wav", bad, "failed")
    assert "Upload it again" in refusal(service.post(f"/jobs/{job['id']}/retry"), 409)
    assert (service.items("/songs"), stored_files(service) - before) == ([], set())

    add(service, "one.wav", FIRST)
    ok(service.delete("/songs/one"))
    add(service, "one.wav", bad, "failed")
    assert service.items("/songs") == []
    add(service, "one.wav", SECOND)
    assert audio_by_song(service) == {"one": SECOND}
