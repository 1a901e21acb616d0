from collections import Counter
from datetime import UTC, datetime, timedelta

from sqlalchemy import func, insert, select

from segue.recommend.placements import recording
from segue.recommend.placements.tables import shown_lists
from tests.admin.backups.archives import download
from tests.harness.service import ok, refusal
from tests.sources.imports.sending import imported

HALVES = [{"name": "a", "share": 0.5}, {"name": "b", "share": 0.5, "options": {"n": 2}}]


def place(service, name, **definition):
    """Each test has names of its own, since servers remember a placement for a moment."""
    return ok(service.put(f"/placements/{name}", json=definition))


def shown(service, name, user="u1", **options):
    return service.json(f"/users/{user}/recommendations", placement=name, **options)


def ids(answer):
    return [item["id"] for item in answer["items"]]


def numbers(answer):
    return [int(song[1:]) for song in ids(answer)]


def report(service, name, **span):
    return {
        variant["name"]: variant for variant in service.json(f"/placements/{name}/report", **span)["variants"]
    }


def test_its_options_apply_to_any_list_and_change_without_a_release(filled):
    service = filled
    saved = place(service, "options", options={"n": 7, "not_tag": ["odd"]})
    assert saved == service.json("/placements/options") == service.items("/placements")[0]
    assert saved["options"] == {"n": 7, "not_tag": ["odd"]}
    plain = service.json("/users/u1/recommendations", n=7, not_tag="odd")
    assert (shown(service, "options")["items"], "list_id" in plain) == (plain["items"], False)
    for answer in (
        ok(service.post("/recommendations", json={"seeds": ["s001"], "placement": "options"})),
        service.json("/songs/s001/similar", placement="options"),
        service.json("/songs/s001/radio", placement="options", user="u1"),
    ):
        assert ([number % 2 for number in numbers(answer)], answer["variant"]) == ([0] * 7, "default")
    narrowed = numbers(shown(service, "options", n=60, not_tag="rare"))
    assert len(narrowed) == 60 and not [number for number in narrowed if number % 2 or number % 15 == 0]
    playlist = service.get("/users/u1/recommendations?placement=options&format=m3u8")
    assert playlist.headers["X-List-Id"]

    place(service, "options", options={"seeds": ["s120"]})
    steered = ok(service.post("/recommendations", json={"user": "u2", "seeds": ["s120"]}))
    assert ids(shown(service, "options", "u2")) == ids(steered)
    assert report(service, "options")["default"]["lists"] == 7
    ok(service.delete("/placements/options"))
    assert "no placement" in refusal(service.get("/users/u1/recommendations?placement=options"), 404)
    place(service, "options")
    assert report(service, "options")["default"]["lists"] == 0


def test_paths_mixes_and_sittings_take_its_options_and_are_recorded_once(filled):
    service = filled
    place(service, "others", options={"n": 6, "not_tag": ["odd"]})
    service.play("u1", "s004")
    for path in ("/songs/s002/path?to=s120&", "/users/u1/mixes/discover?", "/users/u1/next?"):
        answer = service.json(f"{path}placement=others")
        assert ([number % 2 for number in numbers(answer)], bool(answer["list_id"])) == ([0] * 6, True)
    radio = service.items("/songs/s002/radio", placement="others", user="u1", n=50, not_played_for=0)
    assert len({item["id"] for item in radio}) == len(radio) > 50
    assert report(service, "others")["default"]["lists"] == 3 + -(-len(radio) // 50)


def test_a_slip_is_refused_when_it_is_saved(filled):
    for definition, words in [
        ({"options": {"m": 1}}, "options.m"),
        ({"options": {"seeds": ["absent"]}}, "no song"),
        ({"variants": [{"name": "a", "share": 1, "options": {"genre": ["jaz"]}}]}, "genre"),
        ({"variants": [*HALVES, {"name": "c", "share": 0.1}]}, "more than 1"),
        ({"variants": [HALVES[0], HALVES[0]]}, "one name"),
        ({"boosts": [{"tag": "a", "share": 0.6}, {"tag": "b", "share": 0.6}]}, "more than 1"),
    ]:
        assert words in refusal(filled.put("/placements/slip", json=definition), 422)
    refusal(filled.client(filled.new_key("write", "u1")).put("/placements/slip", json={}), 403)


def test_a_boost_has_its_share_within_the_filters_until_its_date(filled):
    service, today = filled, datetime.now(UTC)
    boosts = [
        {"tag": "rare", "share": 0.25, "until": str((today + timedelta(minutes=5)).date())},
        {"tag": "even", "share": 0.5, "until": (today - timedelta(minutes=1)).isoformat()},
    ]
    place(service, "boosts", options={"not_tag": ["odd"], "max_per_artist": 2}, boosts=boosts)
    answer = shown(service, "boosts", n=12)
    boosted = {
        place: item for place, item in enumerate(answer["items"]) if item["reason"]["kind"] == "boosted"
    }
    assert list(boosted) == [2, 6, 10]
    assert {(int(item["id"][1:]) % 30, item["reason"]["tag"]) for item in boosted.values()} == {(0, "rare")}
    assert max(Counter(item["artist"] for item in answer["items"]).values()) <= 2
    scores = [item["score"] for item in answer["items"]]
    assert scores == sorted(scores, reverse=True)

    paged = ids({"items": service.items("/users/u1/recommendations", placement="boosts", n=30)})
    assert sorted(paged) == sorted(ids(service.json("/users/u1/recommendations", n=500, not_tag="odd")))
    assert "cursor" in refusal(service.get("/users/u1/recommendations?placement=boosts&cursor=0.20x1"), 422)
    assert report(service, "boosts")["default"]["listeners"] == 1


def test_a_song_that_is_shown_and_never_played_gives_way(service, fill):
    fill(service)
    place(service, "tiring", options={"n": 5, "heard": "any", "strategy": "popular"})
    first = ids(shown(service, "tiring", "newcomer"))
    service.play("newcomer", first[0])
    for number in range(4):
        assert ids(shown(service, "tiring", "newcomer")) == first
        # Some are counted from the database, and some before they reach it.
        if number == 1:
            report(service, "tiring")
    assert set(ids(shown(service, "tiring", "newcomer"))) & set(first) == {first[0]}
    assert ids(shown(service, "tiring", "another")) == first
    few = {"user": "newcomer", "placement": "tiring", "candidates": [first[1], "s120"]}
    assert ids(ok(service.post("/recommendations", json=few))) == ["s120", first[1]]
    report(service, "tiring")


def test_plays_and_skips_are_credited_to_the_list_and_a_planted_difference_is_found(service, fill):
    fill(service)
    place(service, "test", options={"n": 3}, variants=HALVES)
    users, plays = [f"visitor {n}" for n in range(80)], []
    requests = [{"user": user, "placement": "test"} for user in users * 2]
    answers = ok(service.post("/recommendations/batch", json={"requests": requests}))["lists"]
    assert [one["variant"] for one in answers[:80]] == [one["variant"] for one in answers[80:]]
    assert {(one["variant"], len(one["items"])) for one in answers} == {("a", 3), ("b", 2)}
    expected = {name: Counter() for name in "ab"}
    for number, answer in enumerate(answers):
        is_played = number % 4 > 0 if answer["variant"] == "b" else number % 4 == 0
        play = {
            "user": answer["user"],
            "song": ids(answer)[0],
            "list_id": answer["list_id"],
            "id": str(number),
        }
        plays += [play | {"ms_played": 200_000 if is_played else 1000}] * 2
        expected[answer["variant"]].update(
            lists=1, listeners=number < 80, plays=is_played, skips=not is_played
        )
    # Not of that list, not its listener's, and of no list.
    plays += [play | change | {"id": None} for change in ({"song": "x"}, {"user": "u1"}, {"list_id": "x"})]
    ok(service.post("/plays", json={"plays": plays}))

    found = report(service, "test")
    assert {name: {count: found[name][count] for count in expected[name]} for name in found} == expected
    a, b = found["a"], found["b"]
    assert a["interval"][0] < a["play_rate"] == a["plays"] / a["lists"] < a["interval"][1] < b["interval"][0]
    assert service.json("/placements/test/report")["winner"] == "b"
    tomorrow = datetime.now(UTC).date() + timedelta(1)
    assert report(service, "test", **{"from": str(tomorrow + timedelta(1))})["a"]["lists"] == 0
    assert report(service, "test", **{"from": "2020-01-01", "to": str(tomorrow)}) == found

    backup = download(service)
    service.empty()
    imported(service, "backup", backup)
    assert report(service, "test") == found


def test_records_go_with_their_listener_and_internal_lists_leave_none(filled):
    service = filled
    place(service, "private")
    ok(service.get("/users/u1/mixes/daily"))
    refusal(service.put("/users/u1/mixes/mine", json={"query": {"placement": "private"}}), 422)
    answer = shown(service, "private", "visitor")
    ok(service.post("/users/visitor/merge", json={"into": "account"}))
    (exported,) = service.json("/users/account/export")["shown_lists"]
    assert (exported["id"], exported["songs"]) == (answer["list_id"], ids(answer))
    for user in ("account", "unknown until now"):
        shown(service, "private", user)
        ok(service.delete(f"/users/{user}"))
    assert report(service, "private")["default"]["lists"] == 0
    assert service.sql(select(func.count()).select_from(shown_lists)) == [(0,)]
    assert len(service.items("/users")) == 24
    service.settle()


def test_old_records_are_forgotten(service, monkeypatch):
    engine, now = service.database(), datetime.now(UTC)
    monkeypatch.setattr("segue.db.transactions.get_engine", lambda: engine)
    for days in (89, 91):
        at = (now - timedelta(days)).timestamp()
        row = {"user_key": days, "id": recording.first_id_at(at), "at": at}
        service.sql(insert(shown_lists).values(**row, placement="home", variant="a", song_keys=""))
    recording.FORGET_OLD_LISTS.run(None)
    engine.dispose()
    assert service.sql(select(shown_lists.c.user_key)) == [(89,)]
