"""Changes show in the very next answer, with no rebuild, and a rebuild can fail without harm."""

import shutil

import httpx
import numpy as np
from sqlalchemy import select

from segue.audio.synthetic import synthetic_clip
from segue.db.tables import state
from tests.harness.servers import eventually
from tests.harness.service import ok, refusal


def ids(reply):
    return [item["id"] for item in reply["items"]]


def listed(service, user="u0", **options):
    return ids(service.json(f"/users/{user}/recommendations", **options))


def scenes(world, songs):
    return {int(world.scenes[int(song[1:])]) for song in songs}


def test_a_play_dislike_takedown_or_deletion_changes_the_next_answer(service, fill):
    fill(service)
    for change in (
        lambda song: service.play("u0", song),
        lambda song: ok(service.put(f"/users/u0/ratings/{song}", json={"rating": 1})),
        lambda song: ok(service.patch(f"/songs/{song}", json={"hidden": True})),
        lambda song: ok(service.delete(f"/songs/{song}")),
    ):
        top = listed(service)[0]
        change(top)
        for strategy in ("hybrid", "content", "eda-umda", "popular"):
            assert top not in listed(service, n=500, strategy=strategy)
    refusal(service.get(f"/songs/{top}/similar"), 404)
    service.add_song(top, title="Back again")
    assert top in listed(service, n=500)


def test_a_hidden_song_is_not_even_named_as_a_reason(sqlite_service, fill):
    service = fill(sqlite_service)
    source = service.json("/users/u0/recommendations")["items"][0]["reason"]["song"]
    ok(service.patch(f"/songs/{source}", json={"hidden": True}))
    assert source not in service.get("/users/u0/recommendations?heard=any&n=500").text


def test_a_first_play_personalises_and_ends_a_songs_novelty(service, fill, world):
    fill(service)
    reply = service.json("/users/newcomer/recommendations")
    assert reply["fallback"] == "popular" and len(scenes(world, ids(reply))) == 4
    song = listed(service, songs="new")[0]
    service.play("newcomer", song)
    reply = service.json("/users/newcomer/recommendations", n=10)
    assert reply["fallback"] is None and scenes(world, ids(reply)) == scenes(world, [song])
    assert song not in listed(service, songs="new", n=500) and song in listed(service, songs="played", n=500)


def test_a_long_history_is_as_live_as_a_short_one(service):
    songs = [f"s{number}" for number in range(800)]
    service.play("other", *songs)
    service.play("ana", *songs[:790])
    assert set(listed(service, "ana")) == set(listed(service, "ana")) == set(songs[790:])
    service.play("ana", songs[790])
    assert set(listed(service, "ana")) == set(songs[791:])
    ok(service.delete("/users/ana"))
    assert len(listed(service, "ana")) == 20


def test_a_new_song_earns_a_place_and_serves_as_a_seed(service, fill, world):
    fill(service)
    favourite = world.plays[[0]].toarray().argmax()
    embedding = world.embeddings[favourite].tolist()
    service.add_song("fresh", artist=f"Artist {world.artists[favourite]}", title="Fresh", embedding=embedding)
    assert "fresh" in listed(service, max_per_artist=0)
    assert "fresh" not in listed(service, "u1", max_per_artist=0)
    assert ids(service.json("/songs/fresh/similar", by="sound"))[0] == f"s{favourite:03}"
    assert scenes(world, ids(ok(service.post("/recommendations", json={"seeds": ["fresh"], "n": 10})))) == {0}


def test_audio_alone_gives_one_listener_a_sensible_list(sqlite_service):
    service = sqlite_service
    for style in range(3):
        for take in range(5):
            ok(service.upload(f"{style}-{take}", synthetic_clip(style, take, 3.0)))
    service.settle()
    style = 0
    for take in (0, 1):
        ok(service.put(f"/users/ana/ratings/{style}-{take}", json={"rating": 5}))
    rest = {f"{style}-{take}" for take in (2, 3, 4)}
    assert set(listed(service, "ana", n=3)) == rest
    service.rebuild()
    reply = service.json("/users/ana/recommendations", n=3)
    assert set(ids(reply)) == rest and {item["reason"]["kind"] for item in reply["items"]} == {"sounds_like"}

    service.finish(service.upload("late", synthetic_clip(style, 9, 3.0)))
    assert set(listed(service, "ana", n=4)) == rest | {"late"}
    nearest = ok(service.post("/classify?similar=2", files={"file": synthetic_clip(style, 9, 3.0)}))[
        "similar"
    ]
    assert nearest[0]["id"] == "late" and nearest[0]["score"] > 0.99 and nearest[1]["id"].startswith("0-")


def test_a_household_with_years_of_plays_gets_what_goes_together(sqlite_service):
    """No sound and no artists: only the sittings can tell the two kinds of music apart."""
    rng, plays = np.random.default_rng(0), []
    for day in range(700):
        kind = "calm" if day % 4 < 2 else "loud"
        for turn, number in enumerate(rng.choice(150, 8, replace=False)):
            at = f"{np.datetime64('2023-01-01T20:00:00') + day * 86_400 + turn * 200}Z"
            plays.append({"user": "ab"[day % 2], "song": f"{kind}{number}", "at": at})
    ok(sqlite_service.post("/plays", json={"plays": plays}))
    sqlite_service.rebuild()
    for kind in ("calm", "loud"):
        request = {"user": "a", "seeds": [f"{kind}1", f"{kind}2"], "heard": "any", "n": 10}
        assert all(
            song.startswith(kind) for song in ids(ok(sqlite_service.post("/recommendations", json=request)))
        )


def test_replaced_embeddings_are_never_compared_with_the_old_ones(sqlite_service, fill, world):
    service = fill(sqlite_service)
    ok(service.delete("/embeddings"))
    for song, like in (("s000", 5), ("s001", 5), ("s002", 6)):
        ok(service.patch(f"/songs/{song}", json={"embedding": world.embeddings[like].tolist()}))
    first = service.json("/songs/s000/similar", by="sound")["items"][0]
    assert first["id"] == "s001"
    ok(service.patch("/songs/s003", json={"embedding": world.embeddings[7].tolist(), "genres": None}))
    items = service.json("/songs/s003/similar", by="sound", n=500)["items"]
    assert {item["id"] for item in items if item["reason"]["kind"] == "sounds_like"} == {
        "s000",
        "s001",
        "s002",
    }


def test_copies_of_a_recording_count_once_however_they_come_about(sqlite_service):
    service = sqlite_service
    service.add_song("a", artist="Nina Simone", title="Sinnerman")
    service.add_song("b", artist="NINA SIMONE", title="Sinnerman - 2006 Remaster", mbid="m1")
    service.rebuild()
    service.add_song("c", title="Track 9", mbid="m1")
    service.add_song("live", artist="Nina Simone", title="Sinnerman (Live)")
    assert listed(service) == ["a", "live"]
    ok(service.patch("/songs/a", json={"title": "Four Women"}))
    assert listed(service) == ["a", "b", "live"]
    service.play("u0", "c")
    assert set(listed(service)) == {"a", "live"}


def test_every_process_agrees_and_a_broken_rebuild_leaves_the_old_snapshot(new_service, fill, tmp_path):
    service = fill(new_service(options=["--processes", 2], SEGUE_STORAGE_URL=(tmp_path / "far").as_uri()))
    snapshots, copies = tmp_path / "far" / "snapshots", service.data_dir / "snapshots"

    def answers():
        """On new connections, which the processes share out between them."""
        with httpx.Client(
            headers={"Authorization": f"Bearer {service.key}", "Connection": "close"},
            timeout=120,
            trust_env=False,
            verify=False,
        ) as client:
            return {tuple(ids(ok(client.get(f"{service.url}/users/u0/recommendations")))) for _ in range(24)}

    [first] = answers()
    ok(service.patch(f"/songs/{first[0]}", json={"hidden": True}))
    [second] = answers()
    assert first[0] not in second
    [(name,)] = service.sql(select(state.c.snapshot))

    # The storage refuses the new snapshot's folder.
    moved = snapshots.rename(snapshots.with_name("moved"))
    snapshots.touch()
    service.finish(service.post("/rebuilds"), "failed")
    assert answers() == {second} and service.json("/status")["snapshot"]["name"] == name
    snapshots.unlink()
    moved.rename(snapshots)

    # What a rebuild killed while it was saving leaves behind.
    shutil.copytree(snapshots / name, snapshots / f"{name[:12]}-partial", ignore=lambda _, files: files[::2])
    assert answers() == {second}
    service.rebuild()
    assert (
        [path.name for path in snapshots.iterdir()] == [service.json("/status")["snapshot"]["name"]] != [name]
    )

    assert len(answers()) == 1 and len([path for path in copies.iterdir() if path.is_dir()]) == 1

    shutil.rmtree(snapshots)
    shutil.rmtree(copies)
    service.restart()
    eventually(lambda: len(listed(service)) == 20)
    assert "cannot be read" in service.log
    service.settle()
    assert [path.name for path in snapshots.iterdir()] == [service.json("/status")["snapshot"]["name"]]


def test_a_replaced_snapshot_gives_back_its_files_and_memory(sqlite_service):
    [server] = sqlite_service.processes_of("segue.server")
    for song in "abc":
        sqlite_service.play("ana", song)
        sqlite_service.rebuild()
        sqlite_service.json("/users/ana/recommendations")
        mapped = {part.path.rpartition("/")[0] for part in server.memory_maps() if "/snapshots/" in part.path}
        assert len(mapped) == 1
