"""7digital and Deezer, played by servers on loopback that follow their published behaviour."""

import base64
import hmac
import json
from urllib.parse import quote

import pytest

from tests.harness.servers import eventually
from tests.harness.service import Service, ok
from tests.sources.fetching.hosts import CLIP, Host

SECRET = "s3cret/+&"


@pytest.fixture(scope="module")
def hosts():
    with Host() as sevendigital, Host() as deezer:
        yield sevendigital, deezer


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def started(request, hosts, stack_env, tmp_path_factory):
    env = {
        "SEGUE_FETCH_ALLOWED_HOSTS": "127.0.0.1",
        "SEGUE_FETCH_PROVIDERS": "7digital, Deezer",
        "SEGUE_FETCH_BACKOFF_S": "0",
        "SEGUE_FETCH_RATE": "1000",
        "SEGUE_7DIGITAL_URL": hosts[0].url,
        "SEGUE_7DIGITAL_KEY": "shop",
        "SEGUE_7DIGITAL_SECRET": SECRET,
        "SEGUE_7DIGITAL_COUNTRY": "nz",
        "SEGUE_DEEZER_URL": hosts[1].url,
    }
    service = Service(tmp_path_factory.mktemp("providers"), stack_env(request.param) | env).start()
    yield service
    service.kill()


@pytest.fixture
def service(started, hosts):
    started.settle()
    started.empty()
    for host in hosts:
        host.answers.clear()
        host.asked.clear()
    return started


@pytest.fixture
def sevendigital(service, hosts):
    return hosts[0]


@pytest.fixture
def deezer(service, hosts):
    return hosts[1]


def offer(deezer, *tracks):
    """Every search finds all of these (id, artist, title). A link from a search has expired by its use."""
    hits = [
        {"id": id_, "title": title, "artist": {"name": artist}, "duration": 200}
        for id_, artist, title in tracks
    ]
    for hit in hits:
        link = f"{deezer.url}/{hit['id']}.mp3"
        deezer.answers[f"/track/{hit['id']}"] = hit | {"preview": f"{link}?hdnea=fresh"}
        deezer.answers[f"/{hit['id']}.mp3"] = lambda asked: (
            CLIP if asked.query["hdnea"] == "fresh" else (403, {})
        )
        hit["preview"] = f"{link}?hdnea=expired"
    deezer.answers["/search"] = {"data": hits}


def fetch(service, **body):
    """The manifest afterwards. The schedule may have done some of the work first."""
    service.finish(service.post("/fetches", json=body))
    service.settle()
    return {(entry["song"], entry["provider"]): entry for entry in service.items("/fetches/manifest")}


def signature(url, query):
    """RFC 5849, section 3.4, written out so that the library is not checked against itself."""

    def encode(text):
        return quote(text, safe="~")

    pairs = sorted(
        (encode(name), encode(value)) for name, value in query.items() if name != "oauth_signature"
    )
    base = "&".join(map(encode, ("GET", url, "&".join(f"{name}={value}" for name, value in pairs))))
    return base64.b64encode(hmac.digest(f"{encode(SECRET)}&".encode(), base.encode(), "sha1")).decode()


def test_7digital_requests_are_signed_afresh(service, sevendigital, deezer):
    sevendigital.answers["/clip/1234"] = [(500, {}), CLIP]
    service.add_song("s", artist="Ana", title="Rain", provider_ids={"7digital": 1234})

    assert list(fetch(service).values()) == [
        {"song": "s", "provider": "7digital", "track": "1234", "artist": "Ana", "title": "Rain"}
        | {"url": f"{sevendigital.url}/clip/1234?country=NZ", "state": "analysed", "reason": None}
    ]
    assert service.json("/songs/s")["analysis"] == "done"
    assert len({request.query["oauth_nonce"] for request in sevendigital.asked}) == 2
    for request in sevendigital.asked:
        assert (request.query["country"], request.query["oauth_consumer_key"]) == ("NZ", "shop")
        assert request.query["oauth_signature"] == signature(f"{sevendigital.url}/clip/1234", request.query)
    assert deezer.asked == []
    assert "oauth" not in service.log


def test_deezer_hits_are_verified(service, deezer):
    offer(deezer, (1, "Karaoke Stars", "Déjà Vu"), (2, "Ana", "Déjà Vu (Live)"), (3, "ANA", "Deja Vu"))
    service.add_song("studio", artist="Ana feat. Bo", title="Déjà Vu - 2011 Remaster")
    service.add_song("remix", artist="Ana", title="Déjà Vu (Remix)")
    manifest = fetch(service)

    found, absent = manifest["studio", "deezer"], manifest["remix", "deezer"]
    assert (found["track"], found["artist"], found["state"]) == ("3", "ANA", "analysed")
    assert found["url"] == f"{deezer.url}/3.mp3"
    assert (absent["state"], absent["track"]) == ("skipped", None)
    assert "no track of this artist, title and length" in absent["reason"]
    assert deezer.asked[0].query == {"q": 'artist:"Ana" track:"Déjà Vu"'}
    songs = [(song["analysis"], song["has_audio"]) for song in service.items("/songs")]
    assert songs == [("done", False), ("none", False)]
    eventually(lambda: not any((service.data_dir / "scratch").iterdir()))
    assert not any(path.is_file() for path in service.data_dir.glob("storage/**/*"))


def test_the_next_provider_serves_and_skips_have_reasons(service, sevendigital, deezer):
    offer(deezer, (1, "Ana", "Rain"))
    deezer.answers["/track/8"] = {"error": {"type": "DataException", "message": "no data", "code": 800}}
    deezer.answers["/track/9"] = {"id": 9, "title": "Mute", "artist": {"name": "Ana"}, "preview": ""}
    service.add_song("withdrawn", artist="Ana", title="Rain", provider_ids={"7digital": "77"})
    service.add_song("nameless", provider_ids={"7digital": "../admin"})
    service.add_song("unknown", provider_ids={"deezer": 8})
    service.add_song("mute", provider_ids={"deezer": 9})
    manifest = fetch(service)

    assert manifest.pop(("withdrawn", "deezer"))["state"] == "analysed"
    assert {entry["state"] for entry in manifest.values()} == {"skipped"}
    assert "404" in manifest["withdrawn", "7digital"]["reason"]
    assert "must be a track's number" in manifest["nameless", "7digital"]["reason"]
    assert "lacks one of them" in manifest["nameless", "deezer"]["reason"]
    assert "no such track" in manifest["unknown", "deezer"]["reason"]
    assert "no preview" in manifest["mute", "deezer"]["reason"]
    assert [request.path for request in sevendigital.asked] == ["/clip/77"]


def test_a_provider_is_asked_again_only_for_a_cause(service, deezer):
    offer(deezer, (1, "Ana", "Rain"))
    for song, title in (("found", "Rain"), ("misspelt", "Rian"), ("late", "Snow")):
        service.add_song(song, artist="Ana", title=title)
    before, asked = fetch(service), len(deezer.asked)
    assert (fetch(service), len(deezer.asked)) == (before, asked)

    offer(deezer, (1, "Ana", "Rain"), (2, "Ana", "Snow"))
    ok(service.patch("/songs/misspelt", json={"title": "Rain"}))
    manifest = fetch(service)
    assert (manifest["misspelt", "deezer"]["track"], manifest["late", "deezer"]["track"]) == ("1", None)
    job = json.loads(service.cli("fetch", "--again", "--json").stdout)
    assert (job["result"], job["done"], job["total"]) == ({"analysed": 1, "skipped": 0, "failed": 0}, 2, 2)
    assert f"{deezer.url}/2.mp3" in service.cli("fetch", "--manifest").stdout


def test_deezer_is_searched_again_in_free_text(service, deezer):
    offer(deezer, (1, "Ana", "Rain"))
    hits = deezer.answers["/search"]
    deezer.answers["/search"] = lambda asked: hits if asked.query["q"] == "Ana Rain" else {"data": []}
    service.add_song("s", artist="Ana", title="Rain")
    service.add_song("longer", artist="Ana", title="Rain", duration_s=400)
    states = {
        song: entry["state"] for (song, provider), entry in fetch(service).items() if provider == "deezer"
    }
    assert states == {"s": "analysed", "longer": "skipped"}


def test_a_spent_quota_is_never_taken_for_no_clip(service, deezer):
    quota = {"error": {"type": "Exception", "message": "Quota limit exceeded", "code": 4}}
    deezer.answers["/search"] = quota
    service.add_song("s", artist="Ana", title="Rain")
    entry = fetch(service)["s", "deezer"]
    assert entry["state"] == "failed"
    assert "quota" in entry["reason"]

    offer(deezer, (1, "Ana", "Rain"))
    deezer.answers["/search"] = [quota, deezer.answers["/search"]]
    assert fetch(service)["s", "deezer"]["state"] == "analysed"


def test_a_link_is_tried_five_times(service, host):
    host.answers["/clip"] = (503, {})
    service.add_song("s", audio_url=f"{host.url}/clip")
    service.settle()
    assert "503 Service Unavailable. Gave up after 5 tries" in service.json("/songs/s")["analysis_error"]
    assert len(host.asked) == 5


def test_a_refused_key_stops_the_job(service, sevendigital):
    sevendigital.answers |= {f"/clip/{n}": (401, {}) for n in range(1, 41)}
    table = "".join(json.dumps({"id": f"s{n}", "provider_ids": {"7digital": n}}) + "\n" for n in range(1, 41))
    service.finish(service.post("/imports/songs", files={"file": table.encode()}))
    assert "401 Unauthorized" in service.finish(service.post("/fetches"), "failed")["error"]
    assert sevendigital.times("/clip/40") == []
    assert {song["analysis"] for song in service.items("/songs")} == {"none"}


def test_new_songs_are_fetched_unasked_but_not_all_songs(service, deezer):
    offer(deezer, (1, "Ana", "Rain"))
    service.add_song("hidden", artist="Ana", title="Unreleased", hidden=True)
    service.finish(service.upload("own", CLIP))
    ok(service.patch("/songs/own", json={"artist": "Ana", "title": "Uploaded"}))
    service.add_song("new", artist="Ana", title="Rain")

    eventually(lambda: service.json("/songs/new")["analysis"] == "done")
    assert {entry["song"] for entry in service.items("/fetches/manifest")} == {"new"}
    assert len(deezer.times("/search")) == 1
