import time
from datetime import datetime

import orjson
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import select

from segue.formats.histories.listenbrainz import parse_listen
from segue.sources.connections.tables import connections
from segue.sources.scrobbles.outbox import outgoing
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal
from tests.sources.scrobbles.scrobbling import MBID, NOON, listen, submit

RELAY = "/users/ana/connections/listenbrainz"


def relayed_player(service, upstream):
    ok(service.put(RELAY, json={"url": f"{upstream.url}/1/", "token": f" {upstream.token}\n"}))
    return service.client(service.new_key(user="ana"))


def relay_of(service):
    service.settle()
    (relay,) = service.items("/users/ana/connections")
    return relay


def test_listens_are_passed_on_once(service, upstream):
    player = relayed_player(service, upstream)
    ok(submit(player, listen("now", at=None), listen_type="playing_now"))
    service.settle()
    first = listen("a", tracknumber=3, recording_mbid=MBID, artist_names=["Nina Simone"])
    ok(submit(player, first, listen_type="single"))
    service.settle()
    ok(submit(player, first, listen("b", NOON + 300)))
    ok(submit(service.client(service.new_key(user="bo")), listen("not ana's")))

    relay = relay_of(service)
    assert (relay["state"], relay["waiting"], relay["username"]) == ("ok", 0, "ana-there")
    assert upstream.titles() == ["now", "a", "b"]
    assert upstream.submissions[0] == {"listen_type": "playing_now", "payload": [listen("now", at=None)]}
    assert upstream.submissions[1] == {"listen_type": "single", "payload": [first]}
    assert upstream.token not in f"{relay} {service.sql(select(connections))} {service.log}"


def test_listens_outlast_an_outage(service, upstream):
    player = relayed_player(service, upstream)
    upstream.fault = 503, {}
    ok(submit(player, listen("a")))
    assert relay_of(service)["state"] == "failing"
    ok(submit(player, listen("b", NOON + 300)))
    assert relay_of(service)["waiting"] == 2
    upstream.fault = None
    eventually(lambda: relay_of(service)["state"] == "ok")
    assert upstream.titles() == ["a", "b"]


def test_only_listenbrainz_itself_can_make_a_listen_leave_the_queue(sqlite_service, upstream):
    player = relayed_player(sqlite_service, upstream)
    upstream.fault = 429, {"X-RateLimit-Reset-In": "900"}
    started = time.time()
    ok(submit(player, listen("a")))
    assert datetime.fromisoformat(relay_of(sqlite_service)["next_at"]).timestamp() >= started + 900
    for fault in [
        (200, {}, b"<html>Sign in to this network</html>"),
        (400, {}, b"<html>Plain HTTP was sent to an HTTPS port</html>"),
        (404, {}),
        (302, {"Location": f"{upstream.url}/elsewhere"}),
    ]:
        upstream.fault = fault
        assert sqlite_service.finish(sqlite_service.post(f"{RELAY}/sync"))["result"]["error"]
        assert relay_of(sqlite_service)["waiting"] == 1


def test_one_refused_listen_takes_no_other_with_it(sqlite_service, upstream):
    titles = ["a", "b", "bad", "c", "d"]
    player = relayed_player(sqlite_service, upstream)
    ok(submit(player, *(listen(title, NOON + i) for i, title in enumerate(titles))))
    assert relay_of(sqlite_service)["waiting"] == 0
    assert upstream.titles() == ["a", "b", "c", "d"]
    assert sqlite_service.items("/jobs")[0]["result"] == {"sent": 4, "refused": 1}


def test_a_revoked_token_stops_the_relay_until_it_is_replaced(service, upstream):
    player = relayed_player(service, upstream)
    old, upstream.token = upstream.token, "new-token"
    ok(submit(player, listen("a")))
    relay = relay_of(service)
    assert (relay["state"], relay["next_at"]) == ("stopped", None)
    assert "It says 'Invalid authorization token.'" in relay["error"]
    ok(submit(player, listen("b", NOON + 300)))
    assert "token" in refusal(service.put(RELAY, json={"url": upstream.url, "token": old}), 422)
    ok(service.put(RELAY, json={"token": upstream.token}))
    assert (relay_of(service)["state"], relay_of(service)["url"]) == ("ok", upstream.url)
    assert upstream.titles() == ["a", "b"]

    ok(service.delete(RELAY))
    ok(submit(player, listen("c", NOON + 600)))
    service.settle()
    assert upstream.titles() == ["a", "b"]


def test_a_relay_is_not_ok_until_its_address_has_answered(sqlite_service, upstream):
    upstream.fault = 404, {}
    relayed_player(sqlite_service, upstream)
    sqlite_service.finish(sqlite_service.post(f"{RELAY}/sync"))
    assert relay_of(sqlite_service)["state"] == "failing"
    upstream.fault = None
    sqlite_service.finish(sqlite_service.post(f"{RELAY}/sync"))
    assert relay_of(sqlite_service).items() >= {"state": "ok", "username": "ana-there"}.items()


def test_a_relay_that_points_back_at_segue_comes_to_rest(sqlite_service):
    token = sqlite_service.new_key(user="ana")
    ok(sqlite_service.put(RELAY, json={"url": sqlite_service.url, "token": token}))
    ok(submit(sqlite_service.client(token), listen("a")))
    ok(submit(sqlite_service.client(token), listen("b", at=None), listen_type="playing_now"))
    assert relay_of(sqlite_service)["waiting"] == 0
    assert sqlite_service.json("/users/ana")["listens"] == 1


def test_a_listener_cannot_aim_the_relay_at_a_private_address(sqlite_service, upstream):
    player = sqlite_service.client(sqlite_service.new_key(user="ana"))
    unlisted = {"url": f"http://localhost:{upstream.server_port}", "token": upstream.token}
    assert "not a public address" in refusal(player.put(RELAY, json=unlisted), 422)
    assert upstream.asked == []


def test_what_listenbrainz_would_refuse_is_mended():
    info = {"duration": 215, "duration_ms": 215_400.2, "release_mbid": "?", "artist_mbids": ["", MBID]}
    info |= {"tags": ["x" * 65, *["jazz"] * 60], "origin_url": "a\0b"}
    submitted = listen("a", **info) | {"inserted_at": 1}
    submitted["track_metadata"]["mbid_mapping"] = {}
    mended = {"duration_ms": 215_400, "artist_mbids": [MBID], "tags": ["jazz"] * 50, "origin_url": "ab"}
    assert outgoing(parse_listen(submitted), submitted) == listen("a", **mended)


json_values = st.sampled_from(
    [None, True, -1, 0, 0.2, 215, 1e30, "", "215", "a\0", "x" * 6000, MBID, {"a": "\0"}]
)
field_names = st.sampled_from(["duration", "duration_ms", "tags", "work_mbids", "track_mbid", "a", "b"])


@given(st.dictionaries(field_names, json_values | st.lists(json_values)))
def test_any_additional_info_goes_out_within_the_rules(info):
    submitted = listen("a", **info)
    sent = outgoing(parse_listen(submitted), submitted)
    kept = sent["track_metadata"]["additional_info"]
    assert len(orjson.dumps(sent)) < 10_240
    assert b"\\u0000" not in orjson.dumps(sent)
    durations = [kept[name] for name in ("duration", "duration_ms") if name in kept]
    assert len(durations) <= 1
    assert all(isinstance(duration, int) and duration > 0 for duration in durations)
