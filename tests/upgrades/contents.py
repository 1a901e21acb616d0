"""What the fixtures hold. Every song and listener is synthetic."""

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok
from tests.sources.scans.library import write_song
from tests.sources.scrobbles.scrobbling import NOON, listen, submit
from tests.sources.servers.servers import connect, track


def mbid(number):
    return f"00000000-0000-4000-8000-{number:012}"


def add_catalogue(service):
    """Songs of every state, and the listeners u1 and u2. Returns the size of the one upload."""
    clip = synthetic_clip(0, 0, seconds=1)
    service.finish(service.upload("with/audio", clip))
    for number, song in enumerate(("007", "heard", "disliked", "hidden", "deleted", "new")):
        names = {"artist": f"Synthetic {number % 2}", "title": f"Étude {number}", "released": "1999-02-03"}
        vectors = {"embedding": [number, 1, -number], "genres": {"jazz": 1, "pop": number}}
        service.add_song(song, **names, **vectors, tags=["synthetic"])
    service.play("u1", "heard", at="2026-01-02T03:04:05Z", id="event")
    service.play("u2", "heard", "007", "deleted", "only-played")
    service.play("u2", "new", ms_played=1000)
    ok(service.put("/users/u1/ratings/disliked", json={"rating": 1}))
    ok(service.patch("/songs/hidden", json={"hidden": True}))
    ok(service.delete("/songs/deleted"))
    service.finish(service.post("/imports/plays?source=old", files={"file": b"u1,heard,7\n"}))
    history = b"Nobody,Album,Absent,22 May 2024 20:11\n"
    service.finish(service.post("/imports/history?user=u1", files={"file": history}))
    return len(clip)


def add_music_folder(service, music):
    """Namesakes that are different recordings, a duet, and a file that is deleted after its scan."""
    for number, seconds in ((1, 2), (2, 8), (3, 14)):
        tags = {"artist": "Quartet", "title": "Allegro", "album": f"Quartet No. {number}"}
        write_song(music / f"allegro-{number}.ogg", number, seconds, **tags, musicbrainz_trackid=mbid(number))
    for number, album in ((1, "First Album"), (2, "Second Album")):
        write_song(music / f"intro-{number}.ogg", 3 + number, 2, artist="Band", title="Intro", album=album)
    write_song(music / "duet.ogg", 0, 2, artist="Alto & Tenor", title="Duet", album="Duets", date="2001")
    gone = write_song(music / "gone.ogg", 6, 2, artist="Band", title="Gone", album="First Album")
    service.cli("scan", music)
    gone.unlink()
    service.cli("scan")


def add_scrobbles(service):
    """Schema 0002 credits the "Intro" to the wrong album, and leaves the duet unmatched."""
    intro = listen("Intro", NOON, "Band")
    intro["track_metadata"]["release_name"] = "Second Album"
    allegro = listen("Allegro", NOON + 1000, "Quartet", recording_mbid=mbid(2))
    player = service.client(service.new_key("write", "scrobbler"))
    ok(submit(player, intro, allegro, listen("Duet", NOON + 2000, "Alto")))


def add_heard_songs(service):
    """Two songs made from one listener's history. Another listener has played the second."""
    history = (
        b"Private Band,Demos,Private Song,22 May 2024 20:11\nShared Band,,Shared Song,22 May 2024 21:11\n"
    )
    service.finish(service.post("/imports/history?user=importer&create_songs=true", files={"file": history}))
    history = b"Shared Band,,Shared Song,23 May 2024 09:00\n"
    service.finish(service.post("/imports/history?user=scrobbler", files={"file": history}))


def add_server(service, server):
    """Schema 0002 makes one song of both "Adagio" tracks, and one of both "Untitled" tracks."""
    orchestra, band = {"artist": "Orchestra"}, {"artist": "Server Band", "album": "Pieces"}
    server.tracks = [
        track("1", "Adagio", **orchestra, album="Symphony No. 1", duration=300, playCount=4),
        track("2", "Adagio", **orchestra, album="Symphony No. 2", duration=303, playCount=7, userRating=5),
        track("3", "Untitled", **band, track=1, duration=120, playCount=1),
        track("4", "Untitled", **band, track=2, duration=122, playCount=2, userRating=2),
        track("5", "Single", **band, track=3, playCount=3, played="2024-05-01T10:00:00Z"),
        track("6", "Single", **band | {"album": "Best Of"}, duration=201, playCount=2),
        track("7", "Unplayed", **band, track=4, duration=250),
    ]
    connect(service, server)


def add_choices(service):
    """Rules, a match, and a placement with a list that was played. The fixture of schema 0002 has none."""
    ok(service.put("/users/chooser/rules", json={"rules": [{"not_artist": ["Band"], "except_months": [12]}]}))
    ok(submit(service.client(service.new_key("write", "chooser")), listen("Misspelt", NOON, "Synthetic 1")))
    ok(
        service.post(
            "/users/chooser/matches", json={"artist": "Synthetic 1", "title": "Misspelt", "song": "heard"}
        )
    )
    placement = {"options": {"tag": ["synthetic"]}, "variants": [{"name": "all", "share": 1}]}
    ok(service.put("/placements/home", json=placement | {"boosts": [{"tag": "synthetic", "share": 0.5}]}))
    shown = service.json("/users/chooser/recommendations", placement="home")
    service.play("chooser", shown["items"][0]["id"], list_id=shown["list_id"])
    return ["/users/chooser/rules", "/users/chooser/ratings", "/placements/home", "/placements/home/report"]


def lasting_part(reply):
    """Of an export, jobs and profiles come and go."""
    parts = ("user", "songs", "listens", "counts")
    return {part: reply[part] for part in parts} if reply.keys() >= set(parts) else reply


def fill(service, music, server):
    """Returns what later versions must still answer."""
    audio_bytes = add_catalogue(service)
    add_music_folder(service, music)
    add_scrobbles(service)
    add_heard_songs(service)
    add_server(service, server)
    chosen = add_choices(service)
    service.rebuild()
    mix = {"name": "Mine", "query": {"tag": ["synthetic"]}}
    ok(service.put("/users/u1/mixes/mine", json=mix))
    ok(service.delete("/users/u1/mixes/rediscover"))
    key = ok(service.post("/keys", json={"scope": "read", "user": "u1", "name": "phone"}))["key"]
    service.new_key("write")
    service.settle()

    paths = [f"/songs/{song}" for song in ("007", "hidden", "with%2Faudio", "only-played")]
    paths += ["/keys", "/users/u1", "/users/u2/export", "/users/importer/export", *chosen]
    paths += [f"/users/u1/{part}" for part in ("export", "ratings", "unmatched")]
    recommended = service.json("/users/u1/recommendations", tag="synthetic")["items"]
    return {
        # What a mix holds is drawn afresh; its definition is what must last.
        "replies": {path: lasting_part(service.json(path)) for path in paths} | {"/users/u1/mixes/mine": mix},
        "key": key,
        "audio_bytes": audio_bytes,
        "options": {"tag": "synthetic"},
        "recommended": [item["id"] for item in recommended],
        "songs": [song["id"] for song in service.items("/songs")],
        "server": {"tracks": server.tracks, "playlists": server.playlists},
    }
