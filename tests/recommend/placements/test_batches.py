from tests.harness.service import ok, refusal
from tests.recommend.placements.test_placements import report


def batch(client, *requests, **fields):
    return client.post("/recommendations/batch", json={"requests": requests, **fields})


def test_a_batch_gives_what_single_calls_would(filled):
    requests = [{"user": f"u{n}", "n": 5} for n in range(30)]
    requests += [
        {"seeds": ["s001", "absent"]},
        {"user": "u1", "candidates": ["s100", "s120"], "heard": "any"},
    ]
    singles = [ok(filled.post("/recommendations", json=request)) for request in requests]
    assert ok(batch(filled, *requests))["lists"] == singles


def test_shelves_share_no_recording_and_are_full(filled):
    service, shelf = filled, {"user": "u1", "n": 10}
    best = service.json("/users/u1/recommendations", n=10)["items"]
    service.add_song("copy", artist=best[0]["artist"], title=best[0]["title"])
    ok(service.put("/placements/shelf", json={"boosts": [{"tag": "rare", "share": 0.5}]}))
    shelves = [shelf, shelf, shelf | {"placement": "shelf"}, shelf | {"candidates": ["copy"]}]
    lists = [one["items"] for one in ok(batch(service, *shelves, distinct=True))["lists"]]
    assert (list(map(len, lists)), len({item["id"] for items in lists for item in items})) == (
        [10, 10, 10, 0],
        30,
    )
    assert ok(batch(service, shelves[3]))["lists"][0]["items"]
    ok(service.get("/placements/shelf/report"))


def test_a_bad_request_is_named_and_a_listener_gets_only_their_own(filled):
    assert "requests.1: genre" in refusal(batch(filled, {}, {"genre": ["jaz"]}), 422)
    assert "requests.0.format" in refusal(batch(filled, {"format": "m3u8"}), 422)
    refusal(batch(filled, *[{}] * 1001), 422)
    listener = filled.client(filled.new_key("read", "u1"))
    ok(filled.put("/users/u1/rules", json={"rules": [{"not_tag": ["odd"]}]}))
    ok(filled.patch("/songs/s002", json={"hidden": True}))
    requests = {"user": "u1"}, {"seeds": ["s001", "s002"]}
    singles = [ok(listener.post("/recommendations", json=request)) for request in requests]
    assert ok(batch(listener, *requests))["lists"] == singles
    refusal(batch(listener, {"user": "u1"}, {"user": "u2"}), 403)
    refusal(batch(listener, *[{}] * 51), 422)


def test_a_batch_that_is_refused_records_none_of_its_lists(filled):
    ok(filled.put("/placements/shelf", json={}))
    shelf = {"user": "u1", "placement": "shelf"}
    refusal(batch(filled, shelf, {"genre": ["jaz"]}), 422)
    ok(batch(filled, shelf, shelf))
    assert report(filled, "shelf")["default"]["lists"] == 2
