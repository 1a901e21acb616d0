import io

import numpy as np
import pytest
import soundfile

from segue.audio.synthetic import synthetic_clip
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal


def wav(samples):
    file = io.BytesIO()
    soundfile.write(file, samples, 22050, format="WAV")
    return file.getvalue()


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
