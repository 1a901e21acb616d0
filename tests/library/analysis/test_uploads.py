import io

import numpy as np
import pytest
import soundfile
from sqlalchemy import text

from segue.audio.synthetic import synthetic_clip
from tests.audio.sounds import babble, wav
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal

TRAITS = ("kind", "bpm", "energy", "moods")


def stored_files(service):
    return {file for file in (service.data_dir / "storage").rglob("*") if file.is_file()}


def test_an_upload_is_analysed_as_classify_hears_it(service):
    clip = synthetic_clip(0, 0)
    response = service.upload("s", clip)
    assert (response.status_code, response.headers["location"]) == (202, f"/jobs/{response.json()['id']}")
    service.finish(response)
    song, heard = service.json("/songs/s"), ok(service.post("/classify", files={"file": clip}))
    assert (song["analysis"], song["duration_s"]) == ("done", pytest.approx(6, abs=0.01))
    assert song["genres"] == pytest.approx(heard["genres"], abs=1e-5)
    assert [song[name] for name in TRAITS] == [heard[name] for name in TRAITS]
    assert (heard["kind"], bool(heard["moods"])) == ("music", True)
    assert sum(heard["genres"].values()) == pytest.approx(1, abs=1e-4)
    assert service.get("/songs/s/audio", headers={"Range": "bytes=4-11"}).content == clip[4:12]


def test_a_bad_file_fails_alone_and_the_song_keeps_what_it_had(service):
    before, clip = stored_files(service), synthetic_clip(1, 0)
    service.finish(service.upload("s", clip))
    genres = service.json("/songs/s")["genres"]
    bad, good = service.upload("s", b"not audio at all"), service.upload("other", clip)
    assert "not audio" in service.finish(bad, "failed")["error"]
    service.finish(good)
    song = service.json("/songs/s")
    assert (song["analysis"], song["genres"]) == ("failed", genres)
    assert service.get("/songs/s/audio").content == clip
    ok(service.delete("/songs/s"))
    ok(service.delete("/songs/other"))
    eventually(lambda: stored_files(service) <= before)


def test_only_music_is_listed_and_a_correction_stands(service):
    clips = {"music": synthetic_clip(2, 0), "speech": wav(babble(8)), "silence": wav(np.zeros(50_000))}
    for kind, clip in clips.items():
        service.finish(service.upload(kind, clip))
    assert {song["id"]: (song["kind"], song["analysis"]) for song in service.items("/songs")} == {
        kind: (kind, "done") for kind in clips
    }
    service.rebuild()

    def listed():
        return {song["id"] for song in service.json("/users/u/recommendations")["items"]}

    assert listed() == {"music"}
    service.add_song("speech", kind="music")
    service.finish(service.upload("speech", clips["speech"]))
    eventually(lambda: listed() == {"music", "speech"})


def test_a_silent_upload_never_takes_the_place_of_a_songs_audio(sqlite_service):
    service, clip = sqlite_service, synthetic_clip(2, 0)
    service.finish(service.upload("s", clip))
    assert "silent" in service.finish(service.upload("s", wav(np.zeros(50_000))), "failed")["error"]
    assert (service.json("/songs/s")["kind"], service.get("/songs/s/audio").content) == ("music", clip)
    assert service.post("/classify", files={"file": wav(np.zeros(50_000))}).json()["kind"] == "silence"


def test_songs_of_an_earlier_analyser_are_heard_again_and_stay_done_if_their_audio_is_away(service):
    for song in ("here", "away"):
        service.finish(service.upload(song, synthetic_clip(2, 0)))
    before = service.json("/songs/here")
    service.sql(text("UPDATE songs SET audio = 'file:/no/such/disk.wav' WHERE id = 'away'"))
    service.sql(text("UPDATE songs SET heard = NULL, analysed_by = 'earlier'"))
    eventually(lambda: service.json("/songs/here") == before)
    eventually(lambda: service.items("/jobs", state="failed"))
    away = service.json("/songs/away")
    assert (away["analysis"], away["genres"], away["bpm"]) == ("done", before["genres"], None)


def test_only_a_nameless_song_takes_the_tags_of_its_upload(service):
    tagged = io.BytesIO()
    with soundfile.SoundFile(tagged, "w", 22050, 1, format="FLAC") as file:
        file.artist, file.title = "Tagged Artist", "Tagged Title"
        file.write(np.random.default_rng(0).uniform(-0.5, 0.5, 22050))
    service.add_song("named", title="Mine")
    for song in ("named", "nameless"):
        service.finish(service.upload(song, tagged.getvalue()))
    names = [(song["artist"], song["title"]) for song in service.items("/songs")]
    assert names == [(None, "Mine"), ("Tagged Artist", "Tagged Title")]
    assert "flac" in service.get("/songs/named/audio").headers["content-type"]


def test_the_last_of_several_uploads_wins(service):
    clips = [synthetic_clip(style, 0) for style in range(4)]
    for upload in [service.upload("s", clip) for clip in clips]:
        service.finish(upload)
    assert service.get("/songs/s/audio").content == clips[-1]
    assert service.json("/songs/s")["analysis"] == "done"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"plain text", "not audio"),
        (wav(np.zeros(50_000)), "silen"),
        (wav(np.ones(900)), "short"),
    ],
    ids=["empty", "text", "silent", "short"],
)
def test_classify_names_the_cause_and_keeps_nothing(sqlite_service, content, cause):
    before = stored_files(sqlite_service)
    assert cause in refusal(sqlite_service.post("/classify", files={"file": content}), 422)
    assert sqlite_service.items("/jobs") == []
    eventually(lambda: stored_files(sqlite_service) <= before)
