import pytest
from alembic.script import ScriptDirectory

from segue.cli.client import segment
from tests.harness.service import ok
from tests.sources.imports.sending import imported
from tests.upgrades.fixtures import HERE, SECRET, unpack

FIXTURES = sorted(path.stem for path in HERE.glob("*.zip"))


def holds(now, then):
    """Later versions may add fields to a reply, but lose or change none."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def assert_whole(service, expected):
    for path, reply in expected["replies"].items():
        assert holds(service.json(path), reply), path
    assert len(service.get(f"/songs/{segment('with/audio')}/audio").content) == expected["audio_bytes"]
    listener = service.client(expected["key"])
    listed = ok(listener.get("/users/u1/recommendations", params=expected.get("options")))
    assert {item["id"] for item in listed["items"]} == set(expected["recommended"])
    assert {song["id"] for song in service.items("/songs")} >= set(expected.get("songs", ()))


@pytest.mark.parametrize("name", FIXTURES)
def test_an_old_data_folder_opens_whole(name, new_service, tmp_path):
    expected = unpack(name, tmp_path / "old")
    service = new_service(options=["--no-worker"], SEGUE_DATA_DIR=str(tmp_path / "old"), SEGUE_SECRET=SECRET)
    assert_whole(service, expected)
    if "server" in expected:
        (connection,) = service.items("/users/ana/connections")
        assert (connection["state"], connection["songs"]) == ("ok", len(expected["server"]["tracks"]))


@pytest.mark.parametrize("name", [name for name in FIXTURES if name.startswith("full-")])
def test_an_old_backup_restores_whole(name, service, tmp_path):
    expected = unpack(name, tmp_path)
    imported(service, "backup", (tmp_path / "backup.zip").read_bytes())
    # Keys are numbered afresh.
    for key in expected["replies"]["/keys"]["items"]:
        del key["id"]
    assert_whole(service, expected)


def test_the_newest_schema_has_a_fixture():
    head = ScriptDirectory(str(HERE.parents[1] / "migrations" / "segue_migrations")).get_current_head()
    assert f"full-{head}" in FIXTURES
