from tests.harness.service import ok, refusal
from tests.sources.imports.sending import imported
from tests.sources.scrobbles.scrobbling import listen, submit
from tests.sources.servers.servers import connect, track


def merge(client, visitor, into):
    return client.post(f"/users/{visitor}/merge", json={"into": into})


def test_a_visitors_history_joins_the_account(service):
    for user, rating in (("visitor", 1), ("ana", 5)):
        service.play(user, "both", at="2026-01-02T03:04:05Z")
        service.play(user, "event", id="sent under both ids")
        service.play(user, "both", f"of {user}")
        imported(service, "plays", f"{user},both,10\n", source="radio")
        ok(service.put(f"/users/{user}/ratings/both", json={"rating": rating}))
        ok(service.put(f"/users/{user}/mixes/both", json={"name": user}))
        ok(service.put(f"/users/{user}/rules", json={"rules": [{"not_tag": [user]}]}))
    ok(service.put("/users/visitor/ratings/rated", json={"rating": 4}))
    ok(service.put("/users/visitor/mixes/theirs", json={}))
    visitor = service.client(service.new_key(user="visitor"))
    ok(submit(visitor, listen("Solace")))
    refusal(merge(visitor, "visitor", "ana"), 403)

    assert ok(merge(service, "visitor", "ana")) == service.json("/users/ana")
    service.add_song("late", artist="Nina Simone", title="Solace")
    once = dict.fromkeys(("event", "of visitor", "of ana", "late"), 1)
    assert service.play_counts("ana") == {"both": 23, "rated": 0, **once}
    ratings = {
        song["song"]: song["rating"] for song in service.items("/users/ana/ratings") if song["explicit"]
    }
    assert ratings == {"both": 5, "rated": 4}
    names = {mix["id"]: mix["name"] for mix in service.items("/users/ana/mixes")}
    assert names.items() >= {"both": "ana", "theirs": "theirs"}.items()
    assert not service.json("/users/ana/recommendations", heard="no")["items"]
    assert [user["id"] for user in service.items("/users")] == ["ana"]
    assert service.json("/users/ana/rules")["rules"] == [{"not_tag": ["ana"]}, {"not_tag": ["visitor"]}]
    refusal(visitor.get("/users/ana"), 401)
    imported(service, "plays", "ana,both,1\n", source="radio")
    assert service.play_counts("ana")["both"] == 4


def test_a_new_account_gets_the_connection_and_two_are_refused(sqlite_service, stand_in):
    service, stand_in.tracks = sqlite_service, [track("1", "Solace", playCount=3)]
    for user in ("visitor", "bo"):
        connect(service, stand_in, user)
    refusal(merge(service, "visitor", "visitor"), 422)
    refusal(merge(service, "nobody", "ana"), 404)
    assert "Both" in refusal(merge(service, "visitor", "bo"), 409)
    assert ok(merge(service, "visitor", "ana"))["plays"] == 3
    assert [connection["songs"] for connection in service.items("/users/ana/connections")] == [1]
