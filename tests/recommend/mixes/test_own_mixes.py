"""Filters, order, mixes for two, and the commands."""

import json
from itertools import pairwise

from tests.harness.service import ok, refusal
from tests.recommend.mixes.library import (
    MIXES,
    add_songs,
    days_ago,
    ids,
    some,
    songs_of,
    styled_songs,
    styles,
)

MOVEMENTS = ["I. Allegro", "II. Adagio", "III. Presto"]


def test_a_ready_made_mix_takes_filters_and_rules_and_stays_as_it_was(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(60))
    service.play("ana", *some("jazz", 30), *some("dub", 30), at=days_ago(2))
    whole = songs_of(service, "daily")
    dub = songs_of(service, "daily", genre="dub")
    assert (len(dub), styles(dub)) == (50, {"dub"})
    assert {song for song in whole if "dub" in song} <= set(dub)
    assert dub == songs_of(service, "daily", genre="dub")
    assert songs_of(service, "daily", n=5) == whole[:5]
    assert set(songs_of(service, "daily", heard="only")) <= {*some("jazz", 30), *some("dub", 30)}
    assert songs_of(service, "daily") == whole

    ok(service.put("/users/ana/rules", json={"rules": [{"not_genre": ["jazz"]}]}))
    for path in (
        f"{MIXES}/daily?",
        "/songs/dub-0/radio?user=ana&n=200&seed=0",
        "/songs/dub-0/path?user=ana&to=folk-0&n=200",
    ):
        listed = ids(service.json(path))
        assert len(listed) >= 50
        assert "jazz" not in styles(listed)


def test_mixes_and_radio_flow_with_artists_apart(sqlite_service):
    service = sqlite_service
    add_songs(service, styled_songs(12))
    service.rebuild()
    service.play("ana", *some("jazz", 6), *some("metal", 6), at=days_ago(9))
    for listed in (songs_of(service, "daily"), ids(service.json("/songs/folk-0/radio", seed=0))):
        neighbours = list(pairwise(song.split("-") for song in listed))
        assert sum(first[0] != second[0] for first, second in neighbours) <= 6
        assert all((a, int(i) // 4) != (b, int(j) // 4) for (a, i), (b, j) in neighbours)
    assert listed[0].startswith("folk")
    ranked = ok(service.put(f"{MIXES}/ranked", json={"flow": False, "query": {"max_per_artist": 0}}))
    assert ids(ranked) == ids(service.json("/users/ana/recommendations", n=50, max_per_artist=0))


def test_fragments_sets_and_movements_are_left_out_unless_asked_for(sqlite_service):
    service = sqlite_service
    works = [
        {"id": f"work-{work}{part}", "artist": "A quartet", "title": f"Quartet No. {work}: {name}"}
        for part, name in reversed([*enumerate(MOVEMENTS)])
        for work in (1, 2)
    ]
    odd = [{"id": "skit", "duration_s": 12}, {"id": "set", "duration_s": 3600}]
    add_songs(service, [*styled_songs(5, duration_s=200), *works, *odd])
    service.play("ana", "skit", "set", "work-11", "jazz-0", at=days_ago(9))
    for listed in (songs_of(service, "daily"), ids(service.json("/songs/jazz-1/radio", seed=0))):
        assert styles(listed) == {"jazz", "metal", "folk", "dub"}
    assert songs_of(service, "daily", min_duration_s=1800) == ["set"]
    assert songs_of(service, "daily", max_duration_s=30) == ["skit"]
    quartets = ids(ok(service.put(f"{MIXES}/q", json={"query": {"artist": ["A quartet"], "heard": "any"}})))
    assert [song[-1] for song in quartets] == list("012012")
    assert len({song[:-1] for song in quartets[:3]}) == 1


def test_a_library_of_previews_has_no_fragments(sqlite_service):
    add_songs(sqlite_service, styled_songs(3, duration_s=30))
    assert len(songs_of(sqlite_service, "discover")) == 12


def test_a_mix_for_two_suits_both_and_goes_when_one_is_erased(service):
    add_songs(service, styled_songs(40))
    service.play("ana", *some("jazz", 20), *some("folk", 12), at=days_ago(2))
    service.play("bo", *some("metal", 20), *some("folk", 12, step=2), at=days_ago(2))
    ok(service.put("/users/bo/ratings/folk-1", json={"rating": 1}))
    service.rebuild()
    both = {"with_user": "bo", "favourites": 0.5, "query": {"n": 12}}
    ana = service.client(service.new_key(user="ana"))
    refusal(ana.put(f"{MIXES}/us", json=both), 403)
    refusal(ana.post(f"{MIXES}/preview", json=both), 403)
    preview = ids(ok(service.post(f"{MIXES}/preview", json=both)))
    assert "nobody" in refusal(service.put(f"{MIXES}/us", json=both | {"with_user": "nobody"}), 422)
    mix = ok(service.put(f"{MIXES}/us", json=both))
    assert (len(ids(mix)), styles(ids(mix)), "folk-1" in ids(mix)) == (12, {"folk"}, False)
    assert ids(mix) == preview
    assert {item["reason"].get("song") for item in mix["items"]} <= {None, *service.play_counts("ana")}
    ok(service.delete("/users/bo"))
    refusal(service.get(f"{MIXES}/us"), 404)
    service.settle()


def test_the_commands_take_every_filter_and_names(sqlite_service):
    service = sqlite_service
    add_songs(service, ({**song, "bpm": 150 + number % 40} for number, song in enumerate(styled_songs(40))))
    service.play("ana", "dub-12", at=days_ago(9))

    def listed(*arguments):
        return ids(json.loads(service.cli(*arguments, "--json").stdout))

    filters = "--min-bpm", 160, "--max-bpm", 163, "--genre", "dub", "--genre", "folk"
    running = listed("save-mix", "ana", "run", "--name", "Running", "--rotate", *filters)
    assert set(running) == {f"{style}-{song}" for style in ("dub", "folk") for song in range(10, 14)}
    saved = service.json(f"{MIXES}/run")
    assert (saved["name"], saved["rotate"], saved["playlist"]) == ("Running", True, True)
    assert styles(listed("mixes", "ana", "run", "--not-genre", "dub")) == {"folk"}
    assert styles(listed("save-mix", "bo", "like", "--like", "jazz tune 33", "-n", 8)) == {"jazz"}
    assert styles(listed("radio", "--of", "artist", "metal band 3", "-n", 8, "--shuffle", 0)) == {"metal"}
    way = listed("path", "jazz tune 33", "dub-3", "-n", 5)
    assert (way[0], way[-1], len(way)) == ("jazz-33", "dub-3", 5)
    assert "--max-energy" in service.cli("save-mix", "--help").stdout
    assert "min_bpm" in service.cli("recommend", "ana", "--min-bpm", "fast", check=False).stderr
