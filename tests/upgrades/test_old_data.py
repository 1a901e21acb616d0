"""Each zip here is a data folder made by a released version, with the replies that it gave.

When the schema changes, keep them all, and add one: `python -m tests.upgrades.make_fixture`.
"""

import json
import shutil
from pathlib import Path

import pytest
from alembic.script import ScriptDirectory

from segue.cli.client import segment
from tests.harness.service import ok

HERE = Path(__file__).parent


def holds(now, then):
    """Later versions may add fields to a reply, but lose or change none."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("archive", sorted(HERE.glob("*.zip")), ids=lambda path: path.stem)
def test_an_old_data_folder_opens_whole(archive, new_service, tmp_path):
    shutil.unpack_archive(archive, tmp_path / "old")
    expected = json.loads((tmp_path / "old" / "expected.json").read_text())
    service = new_service(options=["--no-worker"], SEGUE_DATA_DIR=str(tmp_path / "old"))
    for path, reply in expected["replies"].items():
        assert holds(service.json(path), reply), path
    assert len(service.get(f"/songs/{segment('with/audio')}/audio").content) == expected["audio_bytes"]
    listed = ok(service.client(expected["key"]).get("/users/u1/recommendations"))
    assert {item["id"] for item in listed["items"]} == set(expected["recommended"])


def test_the_newest_schema_has_a_fixture():
    head = ScriptDirectory(str(HERE.parents[1] / "migrations" / "segue_migrations")).get_current_head()
    assert (HERE / f"schema-{head}.zip").exists()
