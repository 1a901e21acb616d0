"""The calls that Jellyfin's scrobbler makes beside its listens."""

import json

from tests.harness.service import ok
from tests.sources.scrobbles.scrobbling import MBID

GIVE, READ = "/1/feedback/recording-feedback", "/1/feedback/user/ana/get-feedback"


def test_without_a_relay_favourites_are_ratings(service):
    service.add_song("s", artist="Nina Simone", title="Sinnerman", mbid=MBID)
    player = service.client(service.new_key(user="ana"))

    def loved_after(score):
        assert ok(player.post(GIVE, json={"recording_mbid": MBID, "score": score})) == {"status": "ok"}
        return [one["recording_mbid"] for one in ok(player.get(READ, params={"score": 1}))["feedback"]]

    assert [loved_after(score) for score in (1, 0, -1)] == [[MBID], [], []]
    ok(service.put("/users/ana/ratings/s", json={"rating": 5}))
    assert loved_after(0) == [MBID]
    assert ok(player.get("/1/user/ana/playlists/createdfor"))["playlists"] == []


def test_with_a_relay_they_are_listenbrainzs(sqlite_service, host):
    loved = {"count": 1, "offset": 0, "total_count": 1, "feedback": [{"recording_mbid": MBID, "score": 1}]}
    host.answers |= {"/1/validate-token": {"valid": True, "user_name": "ana-there"}, GIVE: {"status": "ok"}}
    host.answers |= {
        "/1/feedback/user/ana-there/get-feedback": loved,
        f"/1/playlist/{MBID}": {"playlist": {}},
    }
    ok(sqlite_service.put("/users/ana/connections/listenbrainz", json={"url": host.url, "token": "theirs"}))
    player = sqlite_service.client(sqlite_service.new_key(user="ana"))
    assert ok(player.get(READ, params={"score": 1})) == loved
    assert ok(player.get(f"/1/playlist/{MBID}")) == {"playlist": {}}
    ok(player.post(GIVE, json={"recording_msid": MBID, "score": 1}))
    assert json.loads(host.asked[-1].body) == {"recording_msid": MBID, "score": 1}
    assert {asked.headers["Authorization"] for asked in host.asked} == {"Token theirs"}
    host.answers[GIVE] = (502, {})
    assert player.post(GIVE, json={"recording_mbid": MBID, "score": 0}).json()["code"] == 503


def test_each_player_is_shown_its_own_address(sqlite_service):
    shown = json.loads(sqlite_service.cli("connect", "scrobbler", "ana", "--json").stdout)
    settings = {(row["player"], row["setting"]): row["value"] for row in shown["settings"]}
    assert settings["Navidrome", "ListenBrainz.BaseURL"] == shown["url"] == f"{sqlite_service.url}/1/"
    assert settings["Jellyfin", "ListenBrainz API URL"] == sqlite_service.url
    assert settings["multi-scrobbler", "username"] == "ana"
    assert ok(sqlite_service.client(shown["token"]).get("/1/validate-token"))["user_name"] == "ana"
