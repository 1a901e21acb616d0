"""Songs, listens and repairs together, through the API."""

import random
from collections import defaultdict
from itertools import count

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok, refusal

_times = count(1_700_000_000, 1000)


def scrobble(service, user, *listens, client=None):
    """Each listen is an artist, a title, and optionally an album and a length."""
    payload = []
    for artist, title, album, length_s in ((*listen, None, None)[:4] for listen in listens):
        track = {"artist_name": artist, "track_name": title, "release_name": album}
        payload.append(
            {
                "listened_at": next(_times),
                "track_metadata": track | {"additional_info": {"duration": length_s}},
            }
        )
    client = client or service.client(service.new_key("write", user))
    ok(client.post("/1/submit-listens", json={"listen_type": "import", "payload": payload}))


def recordings(service):
    groups = defaultdict(list)
    for song in service.items("/songs"):
        groups[song["recording"]].append(song["id"])
    return sorted(map(sorted, groups.values()))


def test_movements_of_many_concertos_are_all_listed_and_all_credited(service):
    for work in range(4):
        for title in ("I. Allegro", "II. Adagio"):
            service.add_song(
                f"{work}{title}", artist="Orchestra", title=title, album=f"Concerto {work}", duration_s=300
            )
    assert len(service.json("/users/nobody/recommendations", max_per_artist=0)["items"]) == 8
    scrobble(
        service,
        "u",
        ("Orchestra", "II. Adagio", "Concerto 2"),
        ("Orchestra", "II. Adagio", "Concerto 9"),
        ("Orchestra", "I. Allegro"),
    )
    assert service.play_counts("u") == {"2II. Adagio": 1}
    assert service.json("/users/u")["unmatched_listens"] == 2


def test_every_way_to_tag_a_duet_meets_every_way_to_scrobble_it(sqlite_service):
    ways = [
        "Alto",
        "Alto & Tenor",
        "Alto • Tenor",
        "Alto feat. Tenor",
        "Alto;Tenor",
        "Tenor, Alto",
        "The Alto and Tenor",
    ]
    for number, artist in enumerate(ways):
        sqlite_service.add_song(str(number), artist=artist, title=f"Duet {number}")
    scrobble(
        sqlite_service, "u", *((artist, f"Duet {number}") for artist in ways for number in range(len(ways)))
    )
    assert list(sqlite_service.play_counts("u").values()) == [len(ways)] * len(ways)


def test_the_order_of_songs_and_listens_changes_nothing(running_service, stack):
    songs = {
        "album": {"artist": "Alto", "title": "Harbour", "album": "North", "duration_s": 200},
        "best-of": {"artist": "Alto", "title": "Harbour - Remastered", "album": "Best Of", "duration_s": 202},
        "live": {"artist": "Alto", "title": "Harbour", "album": "On Stage", "duration_s": 320},
        "intro-n": {"artist": "Alto", "title": "Intro", "album": "North", "duration_s": 60},
        "intro-s": {"artist": "Alto", "title": "Intro", "album": "South", "duration_s": 61},
        "duet": {"artist": "Alto & Tenor", "title": "Lantern"},
        "tenor": {"artist": "Tenor", "title": "Alone"},
    }
    listens = [("Alto", "Harbour", "Best Of"), ("Alto", "Harbour", None, 319), ("Alto", "Intro", "South")]
    listens += [("Alto", "Intro"), ("Tenor", "Lantern"), ("Alto", "Harbour")]
    for seed in range(3):
        service, events = running_service(stack), [*songs, *listens]
        for event in random.Random(seed).sample(events, len(events)):
            service.add_song(event, **songs[event]) if event in songs else scrobble(service, "u", event)
        assert recordings(service) == [
            ["album", "best-of"],
            ["duet"],
            ["intro-n"],
            ["intro-s"],
            ["live"],
            ["tenor"],
        ]
        assert service.play_counts("u") == {"album": 1, "best-of": 1, "live": 1, "intro-s": 1, "duet": 1}
        assert service.json("/songs/duet")["artists"] == ["Alto", "Tenor"]


def test_a_renamed_song_keeps_its_listens_and_leaves_its_copies(service):
    for song in "ab":
        service.add_song(song, artist="Alto", title="Harbor")
    scrobble(service, "u", ("Alto", "Harbor"))
    ok(service.patch("/songs/b", json={"title": "Lantern"}))
    ok(service.patch("/songs/a", json={"title": "Harbour"}))
    assert (service.play_counts("u"), recordings(service)) == ({"a": 1}, [["a"], ["b"]])


def test_one_listen_credited_to_two_copies_counts_once(service):
    service.add_song("album", artist="Alto", title="Harbour", album="North")
    service.add_song("single", artist="Alto", title="Harbour", album="Harbour")
    service.play("u", "album", at="2024-01-31T20:15:20Z")
    service.finish(
        service.post("/imports/history?user=u", files={"file": b"Alto,Harbour,Harbour,31 Jan 2024 20:15\n"})
    )
    assert service.json("/users/u")["plays"] == 1


def test_namesakes_whose_sound_disagrees_come_apart(sqlite_service):
    for song, style in (("strings", 0), ("strings again", 0), ("thrash", 1)):
        sqlite_service.add_song(song, artist="Alto", title="Harbour")
        sqlite_service.finish(sqlite_service.upload(song, synthetic_clip(style, 0)))
    assert recordings(sqlite_service) == [["strings", "strings again"], ["thrash"]]


def test_merges_and_splits_outlast_later_saves(service):
    songs = {"a": "Harbour", "b": "Harbour", "c": "Harbour", "typo": "Harbuor"}

    def save_all():
        for song, title in songs.items():
            service.add_song(song, artist="Alto", title=title, duration_s=200 + next(_times) % 7 / 2)

    save_all()
    ok(service.post("/songs/typo/merge", json={"into": "a"}))
    ok(service.post("/songs/b/split"))
    save_all()
    assert recordings(service) == [["a", "c", "typo"], ["b"]]
    ok(service.post("/songs/b/merge", json={"into": "c"}))
    ok(service.post("/songs/typo/split"))
    assert recordings(service) == [["a", "b", "c"], ["typo"]]
    assert "itself" in refusal(service.post("/songs/a/merge", json={"into": "a"}), 422)


def test_listens_page_newest_first_and_can_be_matched_or_deleted(service):
    service.add_song("s", artist="Alto", title="Harbour")
    scrobble(service, "u", ("Alto", "Harbour"), ("A.", "Harbor", "North"), ("A.", "Harbor", "South"))
    scrobble(service, "other", ("A.", "Harbor"))
    service.play("u", "s", ms_played=900)
    listens = service.items("/users/u/listens", n=3)
    assert [(listen["song"], listen["album"], listen["skipped"]) for listen in listens] == [
        ("s", None, True),
        (None, "South", False),
        (None, "North", False),
        ("s", None, False),
    ]

    match = {"artist": "a", "title": "HARBOR", "song": "s"}
    assert ok(service.post("/users/u/matches", json=match | {"album": "North"})) == {"listens": 1}
    assert ok(service.post("/users/u/matches", json=match)) == {"listens": 1}
    scrobble(service, "u", ("A.", "Harbor"))
    service.add_song("namesake", artist="A.", title="Harbor")
    assert (service.play_counts("u"), service.play_counts("other")) == ({"s": 4}, {"namesake": 1})

    [theirs] = service.items("/users/other/listens")
    refusal(service.delete(f"/users/u/listens/{theirs['id']}"), 404)
    ok(service.delete(f"/users/other/listens/{theirs['id']}"))
    assert (service.play_counts("other"), service.json("/users/other")["plays"]) == ({}, 0)


def test_repairs_from_the_command_line_take_names(sqlite_service):
    service = sqlite_service
    for song, title, album in (
        ("a", "Harbour", "North"),
        ("b", "Harbour Lights", "North"),
        ("c", "Intro", "North"),
        ("d", "Intro", "South"),
    ):
        service.add_song(song, artist="Alto", title=title, album=album)
    scrobble(service, "u", ("Alto", "Intro"))
    service.cli("songs", "merge", "harbour lights", "Alto - Harbour")
    assert recordings(service) == [["a", "b"], ["c"], ["d"]]
    assert (
        "d: Alto - Intro - South"
        in service.cli("listens", "match", "u", "Alto", "Intro", "intro", check=False).stderr
    )
    service.cli("listens", "match", "u", "Alto", "Intro", "intro south")
    assert service.play_counts("u") == {"d": 1}
