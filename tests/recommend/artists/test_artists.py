from tests.harness.service import ok, refusal
from tests.library.songs.test_recordings import scrobble


def names(service, path, **options):
    return [item["name"] for item in service.json(path, **options)["items"]]


def test_artists_and_albums_are_found_under_their_usual_spelling(service):
    service.add_song("1", artist="AC/DC", title="Don't Stop", album="Loud", released="1980")
    service.add_song("2", artist="AC/DC feat. Guest", title="Two", album="Loud")
    service.add_song("3", artist="acdc", title="Three", album="Loud (Deluxe Edition)")
    service.add_song("4", artist="Guest", title="Four", album="Loud", album_artist="Various Artists")
    service.add_song(
        "5", artist="Guest & Mr Other", title="Five", album="Loud", album_artist="Various Artists"
    )
    service.add_song("6", artist="Unknown Artist", title="Six", album="Unknown Album")
    assert [(artist["name"], artist["songs"]) for artist in service.items("/artists", n=2)] == [
        ("AC/DC", 3),
        ("Guest", 3),
        ("Mr Other", 1),
    ]
    assert names(service, "/artists", q="acdc") == ["AC/DC"]
    [album] = service.items("/albums", q="loud ac/dc")
    assert album == service.json(f"/albums/{album['id']}") and (album["songs"], album["released"]) == (
        3,
        "1980-01-01",
    )
    assert [album["songs"] for album in service.items("/albums", artist="Mr Other")] == [2]
    assert [song["id"] for song in service.items("/songs", album=album["id"], artist="guest")] == ["2"]
    for query in ("dont stop", "acdc stop", "AC/DC - Don’t Stop", "stop dc"):
        assert [song["id"] for song in service.items("/songs", q=query)] == ["1"]
    assert "no album" in refusal(service.get("/albums/loud"), 404)


def test_pages_of_artists_follow_each_edit_and_show_a_listener_nothing_hidden(service):
    for name in "BDFH":
        service.add_song(name, artist=f"Band {name}", title="Song")
    first = service.json("/artists", n=2)
    service.add_song("A", artist="Band A", title="Song")
    service.add_song("H", artist="Band G", title="Song")
    assert names(service, "/artists", cursor=first["next_cursor"]) == ["Band F", "Band G"]
    assert names(service, "/artists", q="band h") == []
    ok(service.patch("/songs/F", json={"hidden": True}))
    listener = service.client(service.new_key("read", "u"))
    assert [artist["name"][-1] for artist in ok(listener.get("/artists"))["items"]] == list("ABDG")
    for cursor in (first["next_cursor"], "12345"):
        assert "has gone" in refusal(listener.get("/artists", params={"cursor": cursor}), 422)


def test_an_alias_joins_songs_and_listens_past_and_later(service):
    service.add_song("old", artist="Alto Voice", title="Harbour")
    service.add_song("new", artist="A. Voice", title="Harbour")
    service.add_song("only", artist="Alto Voice", title="Lantern")
    scrobble(service, "u", ("Voice, Alto", "Lantern"))
    for alias in (service.json("/songs/new")["artist_ids"][0], "Voice, Alto"):
        assert ok(service.post(f"/artists/{alias}/merge", json={"into": "alto voice"}))["songs"] == 3
    scrobble(service, "u", ("A. Voice feat. Guest", "Lantern"))
    assert service.play_counts("u") == {"only": 2}
    assert service.json("/songs/new")["recording"] == service.json("/songs/old")["recording"]
    assert names(service, "/artists") == [service.json("/artists/A. Voice")["name"]] == ["Alto Voice"]
    assert "already" in refusal(service.post("/artists/The Alto Voice/merge", json={"into": "A. Voice"}), 422)


def test_similar_and_recommended_artists_and_albums_keep_to_the_scene(sqlite_service):
    service, bands = (
        sqlite_service,
        [f"{scene} Band {number}" for scene in ("Folk", "Punk") for number in range(4)],
    )
    rows = [f"{band} {track},{band},Song {track},{band} Live" for band in bands for track in range(4)]
    service.finish(
        service.post("/imports/songs", files={"file": "\n".join(["id,artist,title,album", *rows]).encode()})
    )
    for fan in range(24):
        liked = [
            band for place, band in enumerate(bands) if place // 4 == fan % 2 and place % 4 != fan // 2 % 4
        ]
        service.play(f"fan{fan}", *(f"{band} {track}" for band in liked for track in range(4)))
    service.rebuild()
    assert sorted(names(service, "/artists/Folk Band 0/similar", n=3)) == bands[1:4]
    assert names(service, "/users/fan1/recommendations/artists", n=1) == ["Punk Band 0"]
    assert names(service, "/users/fan1/recommendations/albums", n=1) == ["Punk Band 0 Live"]
    [album] = service.items("/albums", q="punk 2")
    assert {name[:4] for name in names(service, f"/albums/{album['id']}/similar", n=3, user="fan0")} == {
        "Punk"
    }
    onboarding = ok(
        service.post("/recommendations", json={"seed_artists": ["punk band 1", "Nobody"], "n": 8})
    )
    assert {item["id"][:4] for item in onboarding["items"]} == {"Punk"} and onboarding["unknown_songs"] == [
        "Nobody"
    ]
