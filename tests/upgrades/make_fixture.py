"""Write this version's small data folder, of synthetic songs and listeners, for later versions to open."""

import json
import tempfile
import zipfile
from pathlib import Path

from sqlalchemy import text

from segue.audio.synthetic import synthetic_clip
from tests.harness.service import Service, ok

RECORDED = ["/songs", "/songs/007", "/users", "/keys", "/users/u2/export"]
RECORDED += [f"/users/u1/{part}" for part in ("export", "ratings", "unmatched", "mixes/mine")]


def fill(service):
    clip = synthetic_clip(0, 0, seconds=1)
    service.finish(service.upload("with/audio", clip))
    for number, song in enumerate(("007", "heard", "disliked", "hidden", "deleted", "new")):
        names = {"artist": f"Synthetic {number % 2}", "title": f"Étude {number}", "released": "1999-02-03"}
        service.add_song(
            song,
            **names,
            tags=["synthetic"],
            embedding=[number, 1, -number],
            genres={"jazz": 1, "pop": number},
        )
    service.play("u1", "heard", at="2026-01-02T03:04:05Z", id="event")
    service.play("u2", "heard", "007", "deleted")
    service.play("u2", "new", ms_played=1000)
    ok(service.put("/users/u1/ratings/disliked", json={"rating": 1}))
    ok(service.patch("/songs/hidden", json={"hidden": True}))
    ok(service.delete("/songs/deleted"))
    service.finish(service.post("/imports/plays?source=old", files={"file": b"u1,heard,7\n"}))
    service.finish(
        service.post("/imports/history?user=u1", files={"file": b"Nobody,Album,Absent,22 May 2024 20:11\n"})
    )
    service.rebuild()
    ok(service.put("/users/u1/mixes/mine", json={"name": "Mine", "query": {"tag": ["synthetic"]}}))
    service.settle()
    key = service.new_key("read", "u1")
    replies = {path: service.json(path) for path in RECORDED}
    # What a mix holds is drawn afresh; its definition is what must last.
    replies["/users/u1/mixes/mine"] = {"name": "Mine", "query": {"tag": ["synthetic"]}}
    recommended = [item["id"] for item in service.json("/users/u1/recommendations")["items"]]
    return {"replies": replies, "key": key, "audio_bytes": len(clip), "recommended": recommended}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        service = Service(folder).start()
        try:
            expected = fill(service)
        finally:
            service.stop()
        [(schema,)] = service.sql(text("SELECT version_num FROM alembic_version"))
        service.sql(text("VACUUM"))
        with zipfile.ZipFile(
            Path(__file__).with_name(f"schema-{schema}.zip"), "w", zipfile.ZIP_DEFLATED
        ) as archive:
            archive.writestr("expected.json", json.dumps(expected, indent=1))
            for file in [service.data_dir / "segue.db", *(service.data_dir / "storage").rglob("*")]:
                archive.write(file, file.relative_to(service.data_dir))
