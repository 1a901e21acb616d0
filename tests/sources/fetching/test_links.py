"""Songs with an `audio_url`."""

from sqlalchemy import select

from segue.jobs.tables import jobs
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.fetching.hosts import CLIP


def test_a_link_is_fetched_once_and_analysed(service, host):
    host.answers |= {"/moved": (301, {"Location": "/clip"}), "/clip": CLIP}
    assert service.add_song("s", audio_url=f"{host.url}/moved")["analysis"] == "pending"
    service.settle()
    song = service.add_song("s", audio_url=f"{host.url}/moved")
    service.settle()

    assert (song["analysis"], song["has_audio"], song["duration_s"]) == ("done", False, None)
    assert song["genres"] == ok(service.post("/classify", files={"file": CLIP}))["genres"]
    assert [request.path for request in host.asked] == ["/moved", "/clip"]
    eventually(lambda: not any((service.data_dir / "scratch").iterdir()))


def test_each_bad_link_fails_alone_with_its_reason(service, host):
    host.answers |= {"/good": CLIP, "/page": b"<html>Sign in</html>"}
    for song in ("good", "page", "absent"):
        service.add_song(song, audio_url=f"{host.url}/{song}")
    service.add_song("private", audio_url=f"http://localhost:{host.port}/private")
    service.settle()

    errors = {song["id"]: song["analysis_error"] for song in service.items("/songs")}
    assert errors["good"] is None
    assert "not audio" in errors["page"]
    assert "404 Not Found" in errors["absent"]
    assert "not a public address" in errors["private"]
    assert sorted(request.path for request in host.asked) == ["/absent", "/good", "/page"]


def test_retry_after_holds_for_every_song_of_that_host(service, host):
    host.answers |= {"/first": [(429, {"Retry-After": 4}), CLIP], "/second": CLIP}
    service.add_song("first", audio_url=f"{host.url}/first")
    eventually(lambda: host.asked and service.items("/jobs")[0]["state"] == "queued")
    service.add_song("second", audio_url=f"{host.url}/second")
    service.settle()

    assert [song["analysis"] for song in service.items("/songs")] == ["done", "done"]
    refused, *later = (request.at for request in host.asked)
    assert len(later) == 2
    assert min(later) >= refused + 4


def test_a_cancelled_fetch_asks_no_more(service, host):
    host.answers["/clip"] = (503, {"Retry-After": 600})
    service.add_song("s", audio_url=f"{host.url}/clip")
    eventually(lambda: host.asked)
    ok(service.delete(f"/jobs/{service.items('/jobs')[0]['id']}"))
    service.settle()
    assert "cancelled" in service.json("/songs/s")["analysis_error"]
    assert len(host.asked) == 1


def test_all_processes_share_one_rate(new_service, stack, host):
    one_an_hour = {"SEGUE_FETCH_RATE": str(1 / 3600), "SEGUE_FETCH_ALLOWED_HOSTS": "127.0.0.1"}
    service = new_service(stack, SEGUE_WORKER_PROCESSES="2", **one_an_hour)
    table = "id,audio_url\n" + "".join(f"s{n},{host.url}/{n}\n" for n in range(80))
    service.finish(service.post("/imports/songs", files={"file": table.encode()}))

    untried = select(jobs.c.id).where((jobs.c.attempt == 0) | (jobs.c.state == "running"))
    eventually(lambda: not service.sql(untried))
    assert len(host.asked) == 1
    assert service.json("/status")["jobs_open"] == 79


def test_providers_are_off_until_enabled(sqlite_service):
    assert "SEGUE_FETCH_PROVIDERS" in refusal(sqlite_service.post("/fetches"), 409)
