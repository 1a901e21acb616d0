"""Filters, standing rules, dates of availability, and what a listener's own key may see."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.harness.servers import eventually
from tests.harness.service import ok, refusal

SONGS = {
    "duet": {
        "artist": "Alto Voice & Tenor Voice",
        "album": "North",
        "genre_tags": ["Hip-Hop"],
        "tags": ["Explicit"],
        "released": "1984",
        "duration_s": 200,
        "bpm": 170,
    },
    "solo": {
        "artist": "The Tenor Voice",
        "album": "South (Deluxe Edition)",
        "genres": {"jazz": 1},
        "tags": ["live"],
        "released": "1999",
        "energy": 0,
        "moods": {"Mellow": 0.8},
    },
    "carol": {
        "artist": "Choir",
        "genre_tags": ["Christmas"],
        "genres": {"pop": 1},
        "duration_s": 4000,
        "energy": 0.7,
    },
    "chapter": {"artist": "Reader", "kind": "speech"},
}
MUSIC = {"duet", "solo", "carol"}


@pytest.fixture
def shop(service):
    for song, fields in SONGS.items():
        service.add_song(song, title=song, **fields)
    return service


def listed(client, path="/users/u/recommendations", **options):
    return {item["id"] for item in ok(client.get(path, params=options))["items"]}


def test_each_filter_before_and_after_a_rebuild(shop):
    duet = shop.json("/songs/duet")
    cases = [
        ({}, MUSIC),
        ({"genre": ["hiphop", "JAZZ"]}, {"duet", "solo"}),
        ({"not_genre": ["pop", "unheard of"]}, {"duet", "solo"}),
        ({"not_tag": "EXPLICIT"}, {"solo", "carol"}),
        ({"any_tag": ["explicit", "Live"]}, {"duet", "solo"}),
        ({"artist": "tenor voice"}, {"duet", "solo"}),
        ({"not_artist": duet["artist_ids"][0]}, {"solo", "carol"}),
        ({"album": ["south", duet["album_id"]]}, {"duet", "solo"}),
        ({"not_album": "NORTH"}, {"solo", "carol"}),
        ({"released_after": "1979", "released_before": "1990"}, {"duet"}),
        ({"min_bpm": 160, "max_bpm": 175}, {"duet"}),
        ({"max_energy": 0}, {"solo"}),
        ({"min_energy": 0.7}, {"carol"}),
        ({"max_duration_s": 600}, {"duet"}),
        ({"mood": "mellow"}, {"solo"}),
        ({"kind": "speech"}, {"chapter"}),
        ({"kind": "any"}, set(SONGS)),
    ]
    for step in (shop.rebuild, lambda: shop.add_song("solo", title="Solo", **SONGS["solo"]), lambda: None):
        for options, expected in cases:
            assert listed(shop, **options) == expected, options
        step()
    assert (duet["genre"], shop.json("/songs/carol")["genre"], shop.json("/songs/solo")["genre"]) == (
        "Hip-Hop",
        "Christmas",
        "jazz",
    )


def test_known_and_new_artists_follow_the_listeners_plays(shop):
    assert listed(shop, artists="new") == MUSIC
    shop.play("u", "solo")
    assert (listed(shop, artists="known"), listed(shop, artists="new")) == ({"duet"}, {"carol"})


def test_rules_hold_in_every_list_of_that_listener_and_rest_in_their_season(shop):
    month = time.localtime().tm_mon
    rules = [
        {"not_artist": ["Alto Voice"]},
        {"max_duration_s": 600, "except_months": [month % 12 + 1]},
        {"not_tag": ["live"], "except_months": [month]},
    ]
    assert listed(shop, "/users/u/mixes/discover") >= {"duet"}
    assert (
        ok(shop.put("/users/u/rules", json={"rules": rules}))
        == shop.json("/users/u/rules")
        == {"rules": rules}
    )
    assert listed(shop) == listed(shop, "/users/u/mixes/discover") == {"solo"}
    assert (
        listed(shop, "/songs/solo/radio", user="u") == listed(shop, "/songs/solo/similar", user="u") == set()
    )
    assert listed(shop, "/users/other/recommendations") == MUSIC
    assert "not_artists" in refusal(shop.put("/users/u/rules", json={"rules": [{"not_artists": ["A"]}]}), 422)


def test_keeping_out_a_few_songs_or_many_follows_edits_and_spares_other_copies(sqlite_service):
    service, songs = (
        sqlite_service,
        {f"s{n}": (f"Artist {n // 2}", f"Song {n}", f"Album {n // 20}") for n in range(80)},
    )
    songs["copy"] = "Artist 0", "Song 0", "Hits"
    table = "".join(f"{song},{','.join(names)}\n" for song, names in songs.items())
    service.finish(service.post("/imports/songs", files={"file": f"id,artist,title,album\n{table}".encode()}))
    service.rebuild()

    def missing(rule):
        ok(service.put("/users/u/rules", json={"rules": [rule]}))
        found = listed(service, n=100)
        assert found == listed(service, "/users/other/recommendations", n=100, **rule)
        assert found == listed(service, "/songs/seed/radio", n=100, user="u")
        assert len(found & {"s0", "copy"}) <= 1
        return songs.keys() - found - {"seed"}

    service.add_song("seed", artist="Nobody Else")
    service.play("u", "seed")
    service.play("other", "seed")
    assert missing({"not_artist": ["Artist 0", "Artist 7"]}) == {"s0", "s1", "copy", "s14", "s15"}
    assert missing({"not_album": ["Hits"]}) == {"copy"}
    assert missing({"not_album": ["Album 0"]}) == {f"s{n}" for n in range(20)}
    assert len(missing({"not_tag": ["loud"]})) == 1
    for song in ("s0", "s5"):
        ok(service.patch(f"/songs/{song}", json={"tags": ["loud"]}))
    assert missing({"not_tag": ["loud"]}) == {"s0", "s5"}


def test_songs_come_and_go_at_their_times_with_no_write(shop):
    shop.add_song("next-year", released=str(datetime.now(UTC).year + 1))
    shop.rebuild()
    listener, soon = shop.client(shop.new_key("read", "u")), datetime.now(UTC) + timedelta(seconds=3)
    ok(shop.patch("/songs/duet", json={"available_from": soon.isoformat()}))
    ok(shop.patch("/songs/solo", json={"available_until": soon.isoformat()}))
    assert listed(shop) == {"solo", "carol"} or datetime.now(UTC) > soon
    eventually(lambda: datetime.now(UTC) > soon)
    assert listed(shop) == {"duet", "carol"}
    assert listed(listener, "/songs") == {"duet", "carol", "chapter"}


def test_a_hidden_song_does_not_exist_for_a_listeners_key(shop):
    shop.play("u", "duet")
    listener = shop.client(shop.new_key("write", "u"))
    ok(shop.patch("/songs/duet", json={"hidden": True}))
    for path in ("/songs/duet", "/songs/duet/audio", "/artists/Alto Voice"):
        refusal(listener.get(path), 404)
    assert listed(listener, "/songs", q="duet") == listed(listener, "/albums", q="north") == set()
    assert ok(listener.get("/users/u/ratings"))["items"] == []
    assert listed(shop, "/songs", q="duet") == {"duet"}


def test_an_id_that_a_listener_made_up_is_listed_only_once_the_catalogue_names_it(shop):
    mallory, other = (shop.client(shop.new_key("write", user)) for user in ("m", "u"))
    ok(mallory.post("/plays", json={"plays": [{"user": "m", "song": "buy my album"}] * 50}))
    ok(mallory.put("/users/m/ratings/visit my site", json={"rating": 5}))
    shop.rebuild()
    assert shop.play_counts("m") == {"buy my album": 50, "visit my site": 0}
    assert listed(shop) == MUSIC and listed(other, "/songs") == set(SONGS)
    shop.add_song("buy my album")
    assert listed(shop) == MUSIC | {"buy my album"}
