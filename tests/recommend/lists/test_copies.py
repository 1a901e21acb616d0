"""Copies of a recording, what reasons name, and what a listener's key may see."""

import pytest

from tests.harness.service import ok, refusal


def listed(service, user, **options):
    return [item["id"] for item in service.json(f"/users/{user}/recommendations", **options)["items"]]


@pytest.mark.parametrize("rebuilds", [(), ("before",), ("after",)])
def test_a_song_put_under_a_new_id_keeps_its_fans(sqlite_service, rebuilds):
    service, names = sqlite_service, {"artist": "Nina Simone", "title": "Sinnerman"}
    service.add_song("old", **names)
    plays = [(f"fan{user}", song) for user in range(5) for song in ("old", "companion")]
    plays += [(f"other{user}", f"hit{song}") for user in range(8) for song in range(6)] + [
        ("ana", "companion")
    ]
    ok(service.post("/plays", json={"plays": [{"user": user, "song": song} for user, song in plays]}))
    service.rebuild()
    assert listed(service, "ana")[0] == "old"
    ok(service.delete("/songs/old"))
    if "before" in rebuilds:
        service.rebuild()
    service.add_song("new", **names)
    if "after" in rebuilds:
        service.rebuild()
    assert listed(service, "ana")[0] == "new"
    assert "new" not in listed(service, "fan0") and "new" in listed(service, "fan0", heard="only")
    assert listed(service, "ana", songs="new") == []


def test_the_copy_that_passes_is_listed_and_a_skip_of_one_counts_for_all(sqlite_service):
    service = sqlite_service
    for song in ("gb", "us"):
        service.add_song(song, artist="A", title="Song", tags=[song, "any"])
    service.add_song("other", artist="B", title="Another", tags=["us", "any"])
    service.play("fan", "gb")
    service.rebuild()
    assert listed(service, "ana") == ["gb", "other"] and listed(service, "ana", tag="us") == ["us", "other"]
    service.play("ana", "us", ms_played=2000)
    assert listed(service, "ana") == ["other", "gb"]
    ok(service.patch("/songs/gb", json={"hidden": True}))
    assert listed(service, "ben") == ["us", "other"]
    ok(service.post("/songs/us/split"))
    assert "us" in listed(service, "fan")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        (lambda kind: {"genre_tags": [f"Style {kind}"]}, {"kind": "same_tag", "tag": "Style 1"}),
        (lambda kind: {"album": f"LP {kind}", "album_artist": "V"}, {"kind": "same_album", "album": "LP 1"}),
        (lambda kind: {"released": f"19{5 + 2 * kind}0-01-01"}, {"kind": "same_era", "year": 1970}),
    ],
)
def test_reasons_name_the_tag_album_or_year(sqlite_service, fields, reason):
    for song in range(9):
        sqlite_service.add_song(f"s{song}", **fields(song % 3))
    sqlite_service.play("ana", "s1")
    sqlite_service.rebuild()
    first = sqlite_service.json("/users/ana/recommendations")["items"][0]
    assert first["id"] in ("s4", "s7") and first["reason"].items() >= (reason | {"song": "s1"}).items()


def test_seed_artists_steer_without_being_left_out_and_count_alike(sqlite_service):
    for artist, count in (("Many", 15), ("Few", 2), ("Other", 9)):
        for song in range(count):
            sqlite_service.add_song(f"{artist}{song}", artist=artist, title=f"Song {song}")
    body = {"seed_artists": ["many", "few"], "n": 4, "max_per_artist": 2}
    items = ok(sqlite_service.post("/recommendations", json=body))["items"]
    assert sorted(item["artist"] for item in items) == ["Few", "Few", "Many", "Many"]


def test_a_listeners_key_sees_neither_a_housemates_plays_nor_hidden_seeds(sqlite_service):
    service = sqlite_service
    for song in ("hers", "his", "unplayed", "banned", "hidden"):
        service.add_song(song, tags=[song], hidden=song == "hidden")
    service.play("ana", "hers")
    service.play("ben", "his")
    service.rebuild()
    ok(service.put("/users/ana/rules", json={"rules": [{"not_tag": ["banned"]}]}))
    client = service.client(service.new_key("read", "ana"))

    def seen(reply):
        return {item["id"] for item in ok(reply)["items"]}

    assert seen(client.get("/users/ana/recommendations")) == {"his", "unplayed"}
    assert seen(client.get("/users/ana/recommendations?songs=played")) == {"hers"}
    assert seen(client.get("/users/ana/recommendations?songs=new")) == {"his", "unplayed"}
    assert ok(client.get("/users/ana/recommendations?strategy=popular"))["strategy"] == "hybrid"
    assert "his" not in seen(client.post("/recommendations", json={"songs": "played"}))
    assert "banned" not in seen(client.get("/songs/his/similar")) | seen(
        client.post("/recommendations", json={})
    )
    refusal(client.get("/songs/hidden/similar"), 404)
    assert ok(client.post("/recommendations", json={"seeds": ["hidden"]}))["unknown_songs"] == ["hidden"]
