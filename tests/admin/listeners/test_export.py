import gzip
import json
import tracemalloc

from sqlalchemy import select

from segue.admin.listeners import export
from segue.admin.listeners.erasing import PERSONAL_TABLES
from segue.db.tables import listens, users
from segue.db.transactions import writing
from segue.db.upserts import upsert
from segue.http.tables import keys
from segue.sources.connections.tables import connections
from tests.harness.service import ok
from tests.sources.imports.sending import failure, imported
from tests.sources.scrobbles.scrobbling import NOON, listen, submit
from tests.sources.servers.servers import PASSWORD, connect, track
from tests.upgrades.fixtures import unpack


def add_history(service, server):
    service.add_song("a", artist="Nina Simone", title="Solace")
    service.add_song("b", artist="Nina Simone", title="Bethena")
    service.play("ana", "a", "a", "only-played")
    service.play("ana", "b", ms_played=1000, id="event")
    imported(service, "plays", "ana,a,7\n")
    imported(service, "plays", "ana,a,20\nana,b,1\n", source="radio")
    ok(service.put("/users/ana/ratings/b", json={"rating": 2}))
    player = service.client(ok(service.post("/keys", json={"user": "ana", "name": "phone"}))["key"])
    ok(submit(player, listen("Solace"), listen("Absent", NOON + 900, duration_ms=1500)))
    ok(service.put("/users/ana/mixes/mine", json={"name": "Mine", "query": {"n": 7}}))
    ok(service.delete("/users/ana/mixes/rediscover"))
    ok(service.put("/users/ana/rules", json={"rules": [{"not_tag": ["christmas"], "except_months": [12]}]}))
    server.tracks = [track("1", "Solace", playCount=9)]
    connect(service, server)


def listening(service, user):
    exported = service.json(f"/users/{user}/export")
    mixes = [(mix["id"], mix["name"], mix["query"]) for mix in service.items(f"/users/{user}/mixes")]
    return {part: exported[part] for part in ("songs", "listens", "counts", "matches", "rules")}, mixes


def test_it_holds_every_personal_table_and_no_credential(service, stand_in):
    add_history(service, stand_in)
    service.play("bo", "theirs")
    service.rebuild()
    text = service.get("/users/ana/export").text
    exported = json.loads(text)
    assert {export.section_of(table) for table in PERSONAL_TABLES} < exported.keys()
    assert [key["name"] for key in exported["keys"]] == ["phone"]
    assert "Mine" in [mix["definition"]["name"] for mix in exported["mixes"] if mix["definition"]]
    assert [connection["url"] for connection in exported["connections"]] == [stand_in.url]
    secrets = [*service.sql(select(keys.c.digest))[0], *service.sql(select(connections.c.credential))[0]]
    assert not [secret for secret in (*secrets, PASSWORD, "theirs") if secret in text]


def test_it_imports_again_and_counts_nothing_twice(service, stand_in):
    add_history(service, stand_in)
    before, exported = listening(service, "ana"), service.get("/users/ana/export").content
    assert imported(service, "history", exported, user="ana")["repeats"] == 6
    assert listening(service, "ana") == before

    resaved = json.dumps(json.loads(exported), indent=2, sort_keys=True, ensure_ascii=False)
    for user, file in {"copy": exported, "resaved": gzip.compress(resaved.encode("utf-16"))}.items():
        for _ in range(2):
            assert imported(service, "history", file, user=user)["rejected"] == 0
            assert listening(service, user) == before


def test_plays_that_were_sent_together_with_no_time_all_come_back(service):
    for _ in range(30):
        service.play("ana", *["a"] * 20)
    imported(service, "history", service.get("/users/ana/export").content, user="copy")
    assert [song["plays"] for song in service.json("/users/copy/export")["songs"]] == [600]


def test_an_export_of_the_first_release_imports_and_finds_songs_by_their_names(sqlite_service, tmp_path):
    service, exported = sqlite_service, unpack("full-0002", tmp_path)["replies"]["/users/u1/export"]
    service.add_song("another id", artist="Synthetic 1", title="Étude 1")
    imported(service, "history", json.dumps(exported), user="ana")
    songs = service.json("/users/ana/export")["songs"]
    assert [(song["song"], song["plays"], song["rating"]) for song in songs] == [
        ("another id", 8, None),
        ("disliked", 0, 1),
    ]
    assert [song["title"] for song in service.items("/users/ana/unmatched")] == ["Absent"]


def test_a_damaged_export_is_refused_and_a_bad_record_is_reported(sqlite_service):
    service = sqlite_service
    songs = [{"song": "a", "plays": 2}, {"song": "b", "rating": 9}]
    text = json.dumps({"user": "ana", "songs": songs, "listens": []})
    assert "cut short" in failure(service, "history", text[:-5], user="ana")
    assert service.items("/songs") == []
    (error,) = imported(service, "history", text, user="ana")["errors"]
    assert (error["file"], error["line"], error["detail"][:6]) == ("songs", 2, "rating")
    assert service.play_counts("ana") == {"a": 2}


def test_its_memory_does_not_grow_with_the_history(service, monkeypatch, tmp_path):
    service.play("ana", "a")
    [(key,)], engine = service.sql(select(users.c.key)), service.database()
    monkeypatch.setattr("segue.db.transactions.get_engine", lambda: engine)
    peaks = []
    for first, last in ((0, 5000), (5000, 25_000)):
        rows = [{"user_key": key, "at": at, "source": "test", "subject": "x"} for at in range(first, last)]
        with writing() as db:
            upsert(db, listens, {name: [row[name] for row in rows] for name in rows[0]})
        with (tmp_path / "export").open("wb") as file:
            tracemalloc.start()
            export.write_export("ana", file)
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    engine.dispose()
    assert len(json.loads((tmp_path / "export").read_bytes())["listens"]) == 25_001
    assert peaks[1] < 1.5 * peaks[0]
