import pytest
from sqlalchemy import select

from segue.cli.client import segment
from segue.core.song_fields import SONG_FIELDS
from segue.db.tables import state
from tests.harness.service import ok, refusal

ODD_IDS = [
    "007",
    "7",
    "a/b",
    "x/audio",
    "a%2Fb",
    "100%",
    "Ünï 曲 🎵",
    "..",
    " pad ",
    "a?b#c",
    "é" * 256,
    "A",
    "a",
]


def test_ids_are_kept_exactly(service):
    for song in ODD_IDS:
        service.add_song(song, title=f"[{song}]")
    for song in ODD_IDS:
        reply = service.json(f"/songs/{segment(song)}")
        assert (reply["id"], reply["title"]) == (song, f"[{song}]")
    assert [song["id"] for song in service.items("/songs", n=4)] == ODD_IDS


@pytest.mark.parametrize(
    ("path", "cause"), [("a%00b", "control character"), ("%FF", "Unicode"), ("x" * 257, "256")]
)
def test_an_unusable_id_is_refused(sqlite_service, path, cause):
    assert cause in refusal(sqlite_service.put(f"/songs/{path}", json={}), 422)


def test_put_replaces_the_description_but_not_a_takedown_or_vectors(service):
    service.add_song(
        "s", artist="A", album="B", tags=["x"], hidden=True, embedding=[0.1, 2], genres={"Jazz": 2}
    )
    song = service.add_song("s", title="T", released="1959")
    assert (song["artist"], song["album"], song["tags"], song["title"]) == (None, None, [], "T")
    assert (song["hidden"], song["embedding"], song["genre"]) == (True, [0.1, 2], "jazz")
    assert song["released"] == "1959-01-01"


def test_patch_changes_only_what_it_names(service):
    service.add_song("s", artist="A", title="T", embedding=[1, 2])
    song = ok(service.patch("/songs/s", json={"title": None, "hidden": True, "embedding": None}))
    assert (song["artist"], song["title"], song["hidden"], song["embedding"]) == ("A", None, True, None)
    assert "no song 'other'" in refusal(service.patch("/songs/other", json={}), 404)


def test_saving_the_same_song_again_changes_nothing(service):
    fields = {
        "artist": "A",
        "tags": ["x"],
        "released": "2001-02-03",
        "embedding": [1, 2],
        "genres": {"pop": 1},
    }
    service.add_song("s", **fields)
    before = service.sql(select(state.c.songs_revision))
    service.add_song("s", **fields)
    assert service.sql(select(state.c.songs_revision)) == before


def test_only_a_put_revives_a_deleted_song(service):
    service.add_song("s", title="T", embedding=[1, 2])
    ok(service.delete("/songs/s"))
    service.play("u", "s")
    ok(service.put("/users/u/ratings/s", json={"rating": 5}))
    refusal(service.get("/songs/s"), 404)
    assert service.json("/status")["songs"] == 0
    assert service.add_song("s")["embedding"] is None
    assert service.play_counts("u") == {"s": 1}


def test_search_ignores_case_and_accents_and_treats_wildcards_as_text(service):
    service.add_song("1", artist="Björk", title="Jóga")
    service.add_song("2", artist="Other", title="100% Pure")

    def found(q):
        return [song["id"] for song in service.items("/songs", q=q)]

    assert (found("JOGA bjork"), found("%"), found("_"), found("' OR 1=1")) == (["1"], ["2"], [], [])


def test_embeddings_of_another_length_need_the_old_ones_removed(service):
    service.add_song("a", embedding=[1, 2, 3])
    assert "others have 3" in refusal(service.put("/songs/b", json={"embedding": [1, 2]}), 422)
    refusal(service.get("/songs/b"), 404)
    ok(service.delete("/embeddings"))
    assert service.add_song("b", embedding=[1, 2])["embedding"] == [1, 2]
    assert service.json("/songs/a")["embedding"] is None


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ('{"artst": "A"}', "artst: There is no such field"),
        ('{"embedding": [NaN]}', "finite"),
        ('{"embedding": [1e39]}', "beyond"),
        ('{"genres": {"polka": 1}}', "no genre 'polka'"),
        ('{"genres": {"jazz": -1}}', "0 or more"),
        ('{"title": "a\\u0000"}', "control character"),
        ('{"title": "\\ud800"}', "Unicode"),
        ('{"\\ud800": 1}', "Unicode"),
        ('{"audio_url": "file:///song.mp3"}', "http"),
        ('{"title": ', "not valid JSON"),
    ],
)
def test_bad_fields_are_refused_with_the_cause(sqlite_service, body, cause):
    assert cause in refusal(sqlite_service.put("/songs/s", content=body), 422)


def test_a_password_in_a_link_is_only_for_those_who_may_edit_the_song(sqlite_service, host):
    service, link = sqlite_service, f"http://shop:s@same@127.0.0.1:{host.port}/a@b.mp3"
    service.add_song("s", audio_url=link)
    assert ok(service.client(service.new_key("write")).get("/songs/s"))["audio_url"] == link
    for key in (service.new_key("read"), service.new_key("write", "u")):
        for path in (
            "/songs",
            "/songs/s",
            *(f"/users/u/recommendations?format={f}" for f in ("m3u8", "jspf")),
        ):
            text = service.client(key).get(path).text
            assert f"{host.url}/a@b.mp3" in text and "same" not in text, path


def test_no_field_has_a_default_that_a_generated_client_would_send(sqlite_service):
    fields = sqlite_service.json("/openapi.json")["components"]["schemas"]["SongFields"]
    assert "hidden" in fields["properties"] and "required" not in fields
    assert [name for name, field in fields["properties"].items() if "default" in field] == []


def test_every_field_comes_back_as_it_was_given_and_a_reply_can_be_put_back(service):
    given = {
        **{
            "artist": "Alto with Tenor",
            "artists": ["Alto", "Tenor"],
            "title": "T",
            "album": "N",
            "album_artist": "Alto",
        },
        **{
            "composer": "C",
            "track": 2,
            "disc": 1,
            "genre_tags": ["Folk"],
            "tags": ["x"],
            "released": "2001-02-03",
        },
        **{
            "mbid": "m",
            "isrc": "GBAAA0100001",
            "provider_ids": {"deezer": "7"},
            "audio_url": None,
            "duration_s": 9,
        },
        **{"bpm": 120, "energy": 0, "moods": {"calm": 1}, "kind": "speech", "hidden": True},
        **{"available_from": "2001-01-01T00:00:00Z", "available_until": "2002-01-01T10:30:00Z"},
    }
    assert given.keys() == {field.name for field in SONG_FIELDS}
    assert service.add_song("s", **given).items() >= given.items()
    lasting = {field.name: given[field.name] for field in SONG_FIELDS if field.lasting}
    assert (
        service.add_song("s", artist="Bass").items()
        >= (lasting | {"artists": ["Bass"], "isrc": None}).items()
    )
