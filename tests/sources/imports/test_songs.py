import json

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import ok
from tests.sources.imports.sending import counts, failure, imported


def test_only_filled_cells_change_a_song(service):
    service.add_song("007", artist="Old", title="Kept", album="Kept too", hidden=True, tags=["a"])
    result = imported(service, "songs", "Track ID;Artist;Title;Year;Colour\n007;Björk;;1997;calm\ns2;B;T;;\n")
    assert counts(result) == (2, 0, 0)
    assert result["notes"] == ["The column 'Colour' was ignored."]
    song = service.json("/songs/007")
    expected = {"artist": "Björk", "title": "Kept", "album": "Kept too", "released": "1997-01-01"}
    assert song.items() >= (expected | {"hidden": True, "tags": ["a"]}).items()


def test_vectors_are_stored_and_bad_ones_rejected_by_line(service):
    service.add_song("first", embedding=[1, 2])
    rows = [
        {"id": "long", "embedding": [1, 2, 3]},
        {"id": "nan", "embedding": [1, float("nan")]},
        {"id": "polka", "genres": {"polka": 1}},
        {"id": "good", "embedding": [0.1, 2], "genres": "Jazz; Bebop", "provider_ids": {"deezer": 31}},
    ]
    result = imported(service, "songs", "\n".join(map(json.dumps, rows)))
    assert counts(result) == (1, 0, 3)
    assert [error["line"] for error in result["errors"]] == [1, 2, 3]

    song = service.json("/songs/good")
    assert (song["embedding"], song["provider_ids"]) == ([0.1, 2], {"deezer": "31"})
    assert (song["genre_tags"], song["genres"]["jazz"]) == (["Jazz", "Bebop"], 1)
    assert service.json("/status")["songs"] == 2


def test_a_table_without_ids_is_refused(sqlite_service):
    assert "No 'id' column among 'artist', 'title'" in failure(sqlite_service, "songs", "artist,title\nA,T\n")


def test_the_command_uploads_audio_and_a_bad_file_fails_alone(sqlite_service, tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips" / "a.wav").write_bytes(synthetic_clip(0, 0, seconds=3))
    (tmp_path / "clips" / "b.wav").write_text("not audio")
    table = tmp_path / "songs.csv"
    table.write_text("id,audio\nx/a,clips\\a.wav\nb,clips/b.wav\nc,clips/absent.wav\nd,\n")
    result = json.loads(sqlite_service.cli("import", "songs", table, "--json").stdout)["result"]
    assert (result["imported"], result["analysed"], result["audio_failed"]) == (4, 1, 2)
    assert [error["line"] for error in result["errors"]] == [3, 4]
    assert ok(sqlite_service.get("/songs/x%2Fa"))["analysis"] == "done"


def test_a_later_row_for_an_id_may_add_to_it_but_not_overrule_it(sqlite_service):
    result = imported(sqlite_service, "songs", "id,title,tags\na,One,\nb,Two,gb\na,,live\nb,Two,us\n")
    assert (counts(result), result["added"]) == ((3, 0, 1), 2)
    assert (result["errors"][0]["line"], "on line 3" in result["errors"][0]["detail"]) == (5, True)
    songs = [(song["title"], song["tags"]) for song in sqlite_service.items("/songs")]
    assert songs == [("One", ["live"]), ("Two", ["gb"])]


def test_the_explicit_column_sets_and_removes_a_tag(sqlite_service):
    sqlite_service.add_song("a", tags=["live"])
    sqlite_service.add_song("b", tags=["Explicit", "live"])
    imported(sqlite_service, "songs", "id,explicit\na,TRUE\nb,clean\nc,\n")
    assert [song["tags"] for song in sqlite_service.items("/songs")] == [["live", "explicit"], ["live"], []]
