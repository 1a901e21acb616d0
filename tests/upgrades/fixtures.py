"""Opening the fixtures.

Each zip here is a data folder made by a released version, with the replies that it gave in `expected.json`.
A `full-*` one also holds that service's `backup.zip` and its `music/` folder; `contents.py` says what is in
them. When the schema changes, keep them all, and add one: `python -m tests.upgrades.make_fixture`.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

HERE = Path(__file__).parent
# The SEGUE_SECRET of a full fixture, and where its music folder and its Subsonic server were.
SECRET, MUSIC, SERVER = "the secret of the fixtures", "/srv/music", "http://music.invalid"


def unpack(name, folder, server=None):
    """Unpack a fixture, and return its `expected.json`. Its files are then known at `folder / "music"`.

    Give a `StandIn` to a service that has a worker: it takes the place of the fixture's Subsonic server.
    """
    shutil.unpack_archive(HERE / f"{name}.zip", folder)
    expected = json.loads((folder / "expected.json").read_text())
    replace_everywhere(folder / "segue.db", MUSIC, str(folder.resolve() / "music"))
    if server:
        server.tracks, server.playlists = expected["server"]["tracks"], expected["server"]["playlists"]
        replace_everywhere(folder / "segue.db", SERVER, server.url)
    return expected


def replace_everywhere(database, old, new):
    """In every cell of an SQLite database, whatever its schema."""
    columns = """SELECT t.name, c.name, c.type FROM sqlite_master t, pragma_table_info(t.name) c
        WHERE t.type = 'table' AND c.type IN ('TEXT', 'BLOB')"""
    with closing(sqlite3.connect(database, timeout=30)) as db, db:
        for table, column, kind in db.execute(columns).fetchall():
            replaced = f'CAST(replace("{column}", :old, :new) AS {kind})'
            holds = f'instr(CAST("{column}" AS TEXT), :old)'
            db.execute(
                f'UPDATE "{table}" SET "{column}" = {replaced} WHERE {holds}', {"old": old, "new": new}
            )
