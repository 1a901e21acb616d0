import json

import pytest
from liblistenbrainz import Listen, ListenBrainz
from liblistenbrainz.errors import InvalidAuthTokenException, ListenBrainzAPIException

from tests.harness.service import ok
from tests.sources.scrobbles.scrobbling import MBID, NOON, listen, real_client, submit


def error_of(response, status):
    assert response.status_code == status, response.text
    assert response.json().keys() == {"code", "error"}
    assert response.json()["code"] == status
    return response.json()["error"]


def test_the_real_client_submits_and_reads_back(service):
    service.add_song("s1", artist="Nina Simone", title="Sinnerman")
    service.add_song("s2", artist="Somebody", title="Else", mbid=MBID)
    client = real_client(service, "dj/ana")
    client.submit_playing_now(Listen("Sinnerman", "Nina Simone"))
    assert service.play_counts("dj/ana") == {}

    single = Listen("SINNERMAN (2006 Remaster)", "nina simone", NOON, release_name="Pastel Blues")
    assert client.submit_single_listen(single) == {"status": "ok"}
    batch = [single, Listen("Spelt otherwise", "X", NOON + 900, recording_mbid=MBID)]
    client.submit_multiple_listens(batch)
    client.submit_multiple_listens(batch)
    assert service.play_counts("dj/ana") == {"s1": 1, "s2": 1}

    newest, oldest = client.get_listens("dj%2Fana")
    assert (newest.listened_at, newest.recording_mbid) == (NOON + 900, MBID)
    assert (oldest.track_name, oldest.release_name) == (single.track_name, "Pastel Blues")
    assert client.get_user_listen_count("dj%2Fana") == 2


def test_a_listen_shows_in_the_next_recommendation(service):
    for title in "abc":
        service.add_song(title, artist="Nina Simone", title=title)
    real_client(service).submit_single_listen(Listen("a", "Nina Simone", NOON))
    assert {item["id"] for item in service.json("/users/ana/recommendations")["items"]} == {"b", "c"}


def test_a_listen_waits_for_its_song(service):
    real_client(service).submit_single_listen(Listen("Sinnerman", "Nina Simone", NOON))
    service.add_song("s1", artist="Nina Simone", title="Sinnerman")
    assert service.play_counts("ana") == {"s1": 1}


def test_a_play_that_two_clients_report_counts_once(sqlite_service):
    sqlite_service.add_song("s1", artist="Nina Simone", title="Sinnerman")
    client = sqlite_service.client(sqlite_service.new_key(user="ana"))
    ok(submit(client, listen("Sinnerman", NOON, submission_client="Navidrome")))
    ok(submit(client, listen("Sinnerman", NOON + 3, submission_client="Pano Scrobbler")))
    assert sqlite_service.play_counts("ana") == {"s1": 1}
    ok(submit(client, listen("Sinnerman", NOON + 200, submission_client="Navidrome")))
    assert sqlite_service.play_counts("ana") == {"s1": 2}


def test_listens_page_both_ways_with_exclusive_bounds(service):
    client = real_client(service)
    client.submit_multiple_listens([Listen(f"t{i}", "A", NOON + i) for i in range(30)])
    service.add_song("named", artist="B", title="By id")
    service.play("ana", "named", "nameless", at="2020-01-01T00:00:00.5Z")

    def times(**bounds):
        return [found.listened_at - NOON for found in client.get_listens("ana", **bounds)]

    assert times() == list(range(29, 4, -1))
    assert times(max_ts=NOON + 10, count=3) == [9, 8, 7]
    assert times(min_ts=NOON + 10, count=3) == [13, 12, 11]
    assert times(min_ts=NOON + 10, max_ts=NOON + 13) == [12, 11]
    (by_id,) = client.get_listens("ana", max_ts=NOON)
    assert by_id.track_name == "By id"
    assert client.get_listens("ana", min_ts=by_id.listened_at, max_ts=NOON) == []


def test_only_a_listeners_write_key_is_a_token(sqlite_service):
    service, anyone = sqlite_service, sqlite_service.client()
    token = service.new_key(user="ana")
    valid = {"code": 200, "message": "Token valid.", "valid": True, "user_name": "ana"}
    assert ok(anyone.get("/1/validate-token", params={"token": token})) == valid
    assert ok(anyone.get("/1/validate-token", headers={"Authorization": f"token {token}"})) == valid
    invalid = {"code": 200, "message": "Token invalid.", "valid": False}
    assert ok(anyone.get("/1/validate-token", params={"token": "wrong"})) == invalid
    error_of(anyone.get("/1/validate-token"), 400)
    for key in ("wrong", service.key, service.new_key("read", "ana")):
        with pytest.raises(InvalidAuthTokenException):
            ListenBrainz(api_base_url=service.url).set_auth_token(key)

    error_of(submit(anyone, listen("a")), 401)
    error_of(submit(service.client("wrong"), listen("a")), 401)
    assert "bound to one listener" in error_of(submit(service.http, listen("a")), 401)
    error_of(submit(service.client(service.new_key("read", "ana")), listen("a")), 403)
    assert token not in service.log


def test_listens_are_private(sqlite_service):
    real_client(sqlite_service, "bo")
    with pytest.raises(ListenBrainzAPIException) as refused:
        real_client(sqlite_service, "ana").get_listens("bo")
    assert refused.value.status_code == 403
    error_of(sqlite_service.client().get("/1/user/bo/listens"), 401)
    error_of(sqlite_service.get("/1/user/nobody/listens"), 404)
    error_of(sqlite_service.get("/1/user/bo/listens?count=x"), 400)
    error_of(sqlite_service.get("/1/submit-listens"), 405)


def test_a_bad_submission_names_its_fault_and_stores_nothing(sqlite_service):
    client = sqlite_service.client(sqlite_service.new_key(user="ana"))
    good = listen("good")
    for listen_type, listens, cause in [
        ("import", [good, listen(" ")], "Listen 2: track_name"),
        ("import", [good, listen("a", at=None)], "listened_at"),
        ("import", [good, listen("a", at=9e9)], "future"),
        ("import", [good, 7], "track_metadata"),
        ("import", [], "1 to 1000"),
        ("import", [good] * 1001, "1 to 1000"),
        ("single", [good, good], "exactly one"),
        ("playing_now", [good], "listened_at"),
        (["single"], [good], "listen_type"),
    ]:
        assert cause in error_of(submit(client, *listens, listen_type=listen_type), 400)
    for body in (b"", b"[]", b"{", b"\xff", b"[" * 100_000):
        error_of(client.post("/1/submit-listens", content=body), 400)
    assert sqlite_service.json("/users/ana")["listens"] == 0


def test_what_players_really_send_is_taken(service):
    client = service.client(service.new_key(user="ana"))
    info = {"artist_mbids": [""], "recording_mbid": "", "duration": "215", "submission_client": "\0"}
    body = json.dumps({"listen_type": "single", "payload": [listen("a\0b 🎹", **info)]})
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert ok(client.post("/1/submit-listens", content=body, headers=form)) == {"status": "ok"}
    (stored,) = ok(client.get("/1/user/ana/listens"))["payload"]["listens"]
    assert stored["track_metadata"]["track_name"] == "a b 🎹"
    assert stored["track_metadata"]["additional_info"] == {"duration_ms": 215_000}
