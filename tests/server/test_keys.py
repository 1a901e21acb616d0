"""Keys that expire, keys made by keys, and playlist links, which act as their key."""

import asyncio
import time
from datetime import UTC, datetime

import pytest
from fastapi import Request
from sqlalchemy import insert, update

from segue.audio.synthetic import synthetic_clip
from segue.core.errors import Unauthorized
from segue.core.units import DAY_S
from segue.db.tables import songs
from segue.http.callers import find_caller_by_id
from segue.http.links import audio_link, identify_signer
from segue.http.tables import keys
from segue.jobs.tables import jobs
from tests.harness.service import ok, refusal

CLIP = synthetic_clip(0, 0, seconds=1)


def within(seconds):
    return datetime.fromtimestamp(int(time.time() + seconds), UTC).isoformat().replace("+00:00", "Z")


def make_key(client, **fields):
    return ok(client.post("/keys", json=fields))


def links(client, format="m3u8"):
    reply = client.get("/users/u/recommendations", params={"format": format})
    if format == "jspf":
        return [track["location"][0] for track in ok(reply)["playlist"]["track"]]
    return [line for line in reply.text.splitlines() if not line.startswith("#")]


@pytest.fixture
def with_song(service):
    service.finish(service.upload("a/1", CLIP))
    return service


def test_a_write_key_makes_only_expiring_keys_for_one_listener(with_song):
    service, hour = with_song, within(3600)
    maker = make_key(service, scope="write", expires_at=within(7200))
    writer = service.client(maker["key"])
    for fields in ({"user": "u"}, {"expires_at": hour}, {"scope": "admin", "expires_at": hour}):
        assert "Only an admin" in refusal(writer.post("/keys", json=fields), 403)
    assert "passed" in refusal(writer.post("/keys", json={"user": "u", "expires_at": within(-5)}), 422)

    quiet = make_key(writer, user="u", expires_at=hour)
    loud = make_key(writer, user="u", expires_at=within(10**6), audio=True)
    assert (quiet["expires_at"], loud["expires_at"]) == (hour, maker["expires_at"])
    [link] = links(service.client(quiet["key"]))
    for reply in (service.client(quiet["key"]).get("/songs/a%2F1/audio"), service.client().get(link)):
        assert "no audio" in refusal(reply, 403)
    assert service.client(loud["key"]).get("/songs/a%2F1/audio").content == CLIP
    refusal(service.client(loud["key"]).post("/keys", json={"user": "u", "expires_at": hour}), 403)

    refusal(writer.delete(f"/keys/{maker['id']}"), 403)
    ok(writer.delete(f"/keys/{quiet['id']}"))
    ok(service.delete(f"/keys/{maker['id']}"))
    refusal(service.client(loud["key"]).get("/keys/current"), 401)


def test_an_expired_key_is_refused_and_in_the_end_forgotten(service):
    key = make_key(service, expires_at=within(3600))["key"]
    service.sql(update(keys).values(expires_at=1))
    assert "expired" in refusal(service.client(key).get("/status"), 401)
    assert [make_key(service)["id"]] == [key["id"] for key in service.items("/keys")]


def test_a_link_plays_one_song_with_no_header_while_its_key_could(with_song):
    service, player = with_song, with_song.client()
    made = make_key(service, scope="read", user="u")
    [link], [admins] = links(service.client(made["key"])), links(service, "jspf")
    assert made["key"] not in link
    assert player.get(admins).content == CLIP
    assert player.get(link, headers={"Range": "bytes=4-9"}).content == CLIP[4:10]

    address, signature = link.split("?signature=")
    key_id, expires_at, proof = signature.split("-")
    for altered in (
        link.replace("a%2F1", "b"),
        f"{address}?signature=0-{expires_at}-{proof}",
        f"{address}?signature={key_id}-{int(expires_at) + 1}-{proof}",
        link[:-1],
        link.replace("/audio", ""),
    ):
        refusal(player.get(altered), 401)

    ok(service.patch("/songs/a%2F1", json={"hidden": True}))
    refusal(player.get(link), 404)
    ok(service.delete(f"/keys/{made['id']}"))
    refusal(player.get(link), 401)


def test_a_link_expires(monkeypatch):
    caller = asyncio.run(find_caller_by_id(0))
    scope = {"type": "http", "caller": caller, "path": "/", "headers": [(b"host", b"segue.test")]}
    signature = audio_link(Request(scope), "s").partition("=")[2]
    assert asyncio.run(identify_signer(signature, "s")) == caller
    monkeypatch.setattr(time, "time", lambda now=time.time: now() + 8 * DAY_S)
    with pytest.raises(Unauthorized, match="link has expired"):
        asyncio.run(identify_signer(signature, "s"))


@pytest.mark.parametrize("format", ["m3u8", "jspf"])
def test_paths_are_for_admins_and_audio_urls_are_not_for_listeners(sqlite_service, format):
    service = sqlite_service
    for song in ("scanned", "remote"):
        service.add_song(song, title=song)
    service.sql(update(songs).where(songs.c.id == "scanned").values(audio="file:/srv/music/a.mp3"))
    service.sql(update(songs).where(songs.c.id == "remote").values(audio_url="https://cdn.test/a?sig=x"))
    admins, readers, listeners = (
        " ".join(links(service.client(key), format))
        for key in (service.key, service.new_key("read"), service.new_key("write", "u"))
    )
    assert "/srv/music/a.mp3" in admins
    assert "/srv/music" not in readers + listeners
    assert "sig=x" in readers
    assert "sig=x" not in listeners


def test_a_job_names_its_song_and_its_listener(with_song):
    with_song.play("u", "a/1")
    with_song.finish(with_song.post("/users/u/profile/rebuild"))
    about = {job["kind"]: (job["song"], job["user"]) for job in with_song.items("/jobs")}
    assert (about["analyse"], about["profile"]) == (("a/1", None), (None, "u"))


def test_a_scans_paths_are_for_admins(sqlite_service):
    result = {"files": 3, "rejected": 1, "errors": [{"path": "/srv/music/a.mp3", "detail": "Not audio."}]}
    row = {"kind": "scan", "queue": "bulk", "params": {}, "run_after": 0, "created_at": 0, "result": result}
    sqlite_service.sql(insert(jobs).values(**row, state="failed", error="/srv/music has gone."))
    [job] = sqlite_service.items("/jobs", kind="scan")
    assert job["result"] == result
    writer = sqlite_service.client(sqlite_service.new_key("write"))
    assert "/srv" not in writer.get("/jobs").text + writer.get(f"/jobs/{job['id']}").text
    assert ok(writer.get(f"/jobs/{job['id']}"))["result"] == result | {"errors": []}
