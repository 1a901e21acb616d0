"""The calls of AudioMuse-AI's plugins, with the parameters that their source sends."""

import json
from math import cos, sin

import pytest

from segue.cli.client import segment
from tests.harness.service import ok, refusal
from tests.sources.servers.servers import connect, songs_by_title

ARTISTS = ["Ann", "Ben", "Cy", "Di"]


def stock(service, server):
    """Three songs by each artist, which sound less like Ann's down the list. Returns their ids by title."""
    server.audio = b"not audio, which spares the analysis"
    ids = {f"{name} {n}": server.add(f"{name} {n}", [name], number=n) for name in ARTISTS for n in (1, 2, 3)}
    connect(service, server)
    for place, (_, song) in enumerate(sorted(songs_by_title(service).items())):
        ok(
            service.patch(
                f"/songs/{segment(song['id'])}", json={"embedding": [cos(place / 4), sin(place / 4)]}
            )
        )
    service.add_song("not on the server", artist="Eve", title="Eve 1", embedding=[1, 0])
    service.rebuild()
    return ids


def plugin_of(service):
    return service.client(json.loads(service.cli("connect", "instant-mix", "ana", "--json").stdout)["token"])


@pytest.mark.parametrize("kind", ["navidrome", "jellyfin"])
def test_similar_tracks_are_the_servers_own_and_follow_the_listeners_rules(sqlite_service, kind, request):
    service = sqlite_service
    ids, plugin = stock(service, request.getfixturevalue(kind)), plugin_of(service)

    def similar(seed, client=plugin):
        params = {"item_id": seed, "n": 1000, "eliminate_duplicates": "true", "radius_similarity": "true"}
        return client.get("/api/similar_tracks", params=params)

    found = ok(similar(ids["Ann 1"]))
    assert {one["item_id"] for one in found} == set(ids.values()) - {ids["Ann 1"]}
    assert all(
        ids[one["title"]] == one["item_id"] and one["title"].startswith(one["author"]) for one in found
    )
    assert [one["author"] for one in found[:3]] == ["Ann", "Ann", "Ben"]
    distances = [one["distance"] for one in found]
    assert distances == sorted(distances) and 0 < distances[0] < distances[-1] < 1

    ok(service.put("/users/ana/rules", json={"rules": [{"not_artist": ["Ben", "Cy", "Di"]}]}))
    ok(
        service.put(
            f"/users/ana/ratings/{segment(songs_by_title(service)['Ann 2']['id'])}", json={"rating": 1}
        )
    )
    assert [one["title"] for one in ok(similar(ids["Ann 1"]))] == ["Ann 3"]
    ok(service.patch(f"/songs/{segment(songs_by_title(service)['Ann 3']['id'])}", json={"hidden": True}))
    for seed in (ids["Ann 1"], ids["Ann 3"], "unknown"):
        refusal(similar(seed), 404)
    refusal(similar(ids["Ben 1"], service.client(service.new_key("read", "bo"))), 404)


def test_paths_and_artist_radio(service, navidrome):
    ids, plugin = stock(service, navidrome), plugin_of(service)
    ends = {"start_song_id": ids["Ann 1"], "end_song_id": ids["Di 3"]}
    params = ends | {"count": 5, "max_steps": 5, "path_fix_size": "false", "mood_pct": 100}
    path = ok(plugin.get("/api/find_path", params=params))["path"]
    assert (len(path), path[0]["item_id"], path[-1]["item_id"]) == (5, *ends.values())
    assert [one["title"] for one in path] == sorted(one["title"] for one in path)

    params = {"artist": "ar-Ann", "n": 2, "include_component_matches": "true"}
    ben, other = ok(plugin.get("/api/similar_artists", params=params))
    assert (ben["artist"], ben["artist_id"]) == ("Ben", "ar-Ben")

    def songs(side, *artists):
        matches = [match for one in artists for match in one["component_matches"]]
        return sorted(
            song["item_id"] for match in matches for song in match[f"artist{side}_representative_songs"]
        )

    assert songs(1, ben, other) == sorted(ids[f"Ann {n}"] for n in (1, 2, 3))
    assert songs(2, ben) == sorted(ids[f"Ben {n}"] for n in (1, 2, 3))
    refusal(plugin.get("/api/similar_artists", params={"artist": "ar-Eve"}), 404)
