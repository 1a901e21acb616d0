import io
import random
from zipfile import ZipFile, is_zipfile

from tests.admin.backups.archives import download
from tests.admin.pausing import workers_paused
from tests.harness.service import ok, refusal
from tests.sources.imports.sending import imported, send
from tests.sources.scrobbles.scrobbling import NOON, listen, submit
from tests.sources.servers.servers import connect, track

USER = "marker-listener"


def erase(service, user):
    """The result of the clean-up."""
    response = service.delete(f"/users/{user}")
    assert response.status_code == 204
    return service.finish(service.get(response.headers["Location"]))["result"]


def holds_marker(content):
    if content.startswith(b"PK") and is_zipfile(io.BytesIO(content)):
        with ZipFile(io.BytesIO(content)) as archive:
            return any(holds_marker(archive.read(name)) for name in archive.namelist())
    return b"marker" in content.lower()


def marked_files(service):
    files = (path for path in service.data_dir.rglob("*") if path.is_file())
    return {str(path.relative_to(service.data_dir)) for path in files if holds_marker(path.read_bytes())}


def plant_markers(service, server):
    service.add_song("shared", artist="Nina Simone", title="Solace")
    player = service.client(ok(service.post("/keys", json={"user": USER, "name": "marker phone"}))["key"])
    # Among others' listens, so that their rows move between pages as the indexes grow.
    rng = random.Random(0)
    for start in range(0, 3000, 1000):
        plays = [
            {
                "user": user,
                "song": "shared",
                "id": f"{user}-{rng.random()}",
                "at": f"2020-01-01T00:00:00.{n:04}Z",
            }
            for n in range(start, start + 1000)
            for user in [rng.choice([USER, "a", "z"])]
        ]
        ok(service.post("/plays", json={"plays": plays}))
    service.play(USER, "marker-id")
    ok(player.post("/plays", json={"plays": [{"user": USER, "song": "marker-own-id"}]}))
    ok(submit(player, listen("Marker Unmatched", NOON, "Marker Band")))
    history = "Marker Solo,Marker Album,Marker Song,22 May 2014 20:11\n"
    imported(service, "history", history, user=USER, create_songs=True)
    faulty = f"user,song,plays\n{USER},shared,marker\n{USER},shared,2\n"
    assert "marker" in imported(service, "plays", faulty)["errors"][0]["detail"]
    service.finish(send(service, "songs", f"{USER},shared,2\n"), "failed")
    ok(service.put(f"/users/{USER}/mixes/marker-mix", json={"name": "Marker", "description": "marker"}))
    server.tracks = [track("1", "Solace")]
    connect(service, server, USER)
    service.rebuild()
    assert "marker-id" in [item["id"] for item in service.json("/users/a/mixes/discover")["items"]]
    service.finish(service.post("/exports"))
    ok(service.get(f"/users/{USER}/export"))
    # As a killed job leaves it.
    (service.data_dir / "scratch" / "left").mkdir()
    (service.data_dir / "scratch" / "left" / "part").write_text(USER)


def test_no_file_holds_anything_of_an_erased_listener(service, stack, stand_in):
    plant_markers(service, stand_in)
    places = {"storage/incoming", "storage/snapshots", "scratch/left"}
    assert {"/".join(name.split("/")[:2]) for name in marked_files(service)} >= places
    before = service.play_counts("a")

    assert erase(service, USER).items() >= {"listeners": 1, "songs": 3}.items()
    refusal(service.get(f"/users/{USER}"), 404)
    assert marked_files(service) == set()
    assert "marker" not in str(service.items("/jobs")).lower()
    assert not holds_marker(download(service))
    assert service.play_counts("a") == before
    assert [item["id"] for item in service.json("/users/nobody/recommendations")["items"]] == ["shared"]


def test_songs_that_others_or_the_catalogue_have_stay(service):
    service.add_song("catalogued", title="Solace")
    service.play("ana", "catalogued", "played", "rated", "private")
    service.play("bo", "played")
    ok(service.put("/users/bo/ratings/rated", json={"rating": 5}))
    erase(service, "ana")
    assert [song["id"] for song in service.items("/songs")] == ["catalogued", "played", "rated"]
    service.play("bo", "private")
    assert service.json("/songs/private")


def test_an_import_that_was_sent_before_the_erasure_does_not_bring_the_listener_back(sqlite_service):
    service = sqlite_service
    service.play("ana", "a")
    with workers_paused(service):
        ok(send(service, "plays", "ana,private,3\nbo,b,1\n"))
        ok(send(service, "history", "Band,,Song,22 May 2014 20:11\n", user="ana"))
        erased = service.delete("/users/ana")
    service.finish(service.get(erased.headers["Location"]))
    assert [user["id"] for user in service.items("/users")] == ["bo"]
    assert [song["id"] for song in service.items("/songs")] == ["b"]


def test_erasures_share_a_clean_up_that_has_not_started_and_others_errors_stay(sqlite_service):
    service = sqlite_service
    for user in ("a", "b"):
        service.play(user, "song")
    failed = service.finish(send(service, "songs", "name,year\nSolace,1909\n"), "failed")
    with workers_paused(service):
        (location,) = {service.delete(f"/users/{user}").headers["Location"] for user in ("a", "b")}
    assert service.finish(service.get(location))["result"]["listeners"] == 2
    assert service.json(f"/jobs/{failed['id']}")["error"] == failed["error"]
