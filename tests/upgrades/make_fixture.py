"""Write this version's fixture, for later versions to open: `python -m tests.upgrades.make_fixture`."""

import json
import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

from tests.harness.service import Service
from tests.sources.servers.servers import StandIn
from tests.upgrades.contents import fill
from tests.upgrades.fixtures import HERE, MUSIC, SECRET, SERVER, replace_everywhere


def write_fixture(folder):
    service = Service(folder, {"SEGUE_SECRET": SECRET}).start()
    music, database = folder / "music", service.data_dir / "segue.db"
    try:
        with StandIn() as server:
            expected = fill(service, music, server)
            service.cli("scan", "--forget", music)
            replace_everywhere(database, str(music), MUSIC)
            service.cli("export", folder / "backup.zip")
    finally:
        service.stop()
    replace_everywhere(database, server.url, SERVER)
    with closing(sqlite3.connect(database)) as db:
        # Workers are named after their machine.
        db.executescript("DELETE FROM workers; UPDATE jobs SET worker = NULL, pid = NULL; VACUUM")
        [(schema,)] = db.execute("SELECT version_num FROM alembic_version")
    with zipfile.ZipFile(HERE / f"full-{schema}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("expected.json", json.dumps(expected, indent=1))
        for file in [database, *(service.data_dir / "storage").rglob("*")]:
            archive.write(file, file.relative_to(service.data_dir))
        for file in [folder / "backup.zip", *music.iterdir()]:
            archive.write(file, file.relative_to(folder))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        write_fixture(Path(temporary).resolve())
