"""`segue serve` as a user runs it, with shortcuts for what tests do most."""

import os
import secrets
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
from pydantic import TypeAdapter
from sqlalchemy import URL, delete, make_url, update

from segue.admin.tables import TABLES
from segue.cli.client import segment
from segue.db.dialect import begin_writing, connect
from segue.db.tables import state
from segue.server.job_results import JobResult
from tests.harness.servers import eventually, free_port

SEGUE = str(Path(sys.executable).with_name("segue"))
# Every job that a test waits for is held to the type that generated clients are given.
RESULT = TypeAdapter(JobResult | None)
NO_AUTOMATIC_REBUILDS = {"SEGUE_REBUILD_QUIET_S": "1e9", "SEGUE_REBUILD_LONGEST_WAIT_S": "1e9"}


class Service:
    """`get`, `post`, `put`, `patch` and `delete` call it with the admin key."""

    def __init__(self, folder, env=None, options=(), port=None):
        self.folder, self.options = Path(folder), [str(option) for option in options]
        self.port = port or free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.data_dir, self.url = self.folder / "data", f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("SEGUE_")}
        self.env |= {"SEGUE_DATA_DIR": str(self.data_dir), "SEGUE_ADMIN_KEY": secrets.token_hex(16)}
        self.env |= {
            "SEGUE_WORKER_PROCESSES": "1",
            "SEGUE_WORKER_IDLE_S": "1e9",
            **NO_AUTOMATIC_REBUILDS,
            **(env or {}),
        }
        self.key = self.env["SEGUE_ADMIN_KEY"]
        self.http = self.client(self.key)
        self.process, self.workers = None, []

    def __getattr__(self, name):
        if name in ("get", "post", "put", "patch", "delete", "request"):
            return getattr(self.http, name)
        raise AttributeError(name)

    def client(self, key=None):
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        return httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False)

    def launch(self):
        with (self.folder / "log").open("ab") as log:
            command = [SEGUE, "serve", "--port", str(self.port), *self.options]
            self.process = subprocess.Popen(command, env=self.env, stdout=log, stderr=log, cwd=self.folder)

    def start(self):
        self.launch()

        def ready():
            assert self.process.poll() is None, self.log
            assert "starting it again" not in self.log[logged:], self.log
            return self.http.get("/readyz", timeout=2).is_success

        logged = len(self.log)
        eventually(ready, ignore=httpx.TransportError)
        return self

    def add_worker(self, *options, **env):
        """Run `segue worker` beside it, until `kill`."""
        with (self.folder / "log").open("ab") as log:
            worker = subprocess.Popen([SEGUE, "worker", *options], env=self.env | env, stdout=log, stderr=log)
        self.workers.append(worker)
        return worker

    def wait_for_worker(self):
        eventually(lambda: self.json("/status")["workers"])
        return self

    def processes(self):
        return [process for parent in (self.process, *self.workers) for process in family(parent)]

    def processes_of(self, module):
        """`segue.server`, `segue_workers` or `segue_workers.consumer`."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                found += [process] if module in process.cmdline() else []
        return found

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            self.process.wait(30)

    def kill(self):
        """SIGKILL for every process."""
        for parent in (self.process, *self.workers):
            kill_family(parent)

    def restart(self):
        self.stop()
        return self.start()

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def cli(self, *arguments, check=True):
        command = [SEGUE, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True, timeout=280)
        assert not check or done.returncode == 0, done.stdout + done.stderr
        return done

    def json(self, path, **params):
        return ok(self.get(path, params=params or None))

    def items(self, path, **params):
        page = self.json(path, **params)
        return page["items"] + (
            self.items(path, **params | {"cursor": page["next_cursor"]}) if page["next_cursor"] else []
        )

    def finish(self, response, state="succeeded", timeout=240):
        """Wait for the job of a 202 to end in this state, and return it."""
        path = f"/jobs/{ok(response)['id']}"
        job = eventually(
            lambda: (job := self.json(path))["state"] not in ("queued", "running") and job, timeout
        )
        assert job["state"] == state, (job, self.log[-3000:])
        RESULT.validate_python(job["result"], strict=True)
        return job

    def settle(self):
        eventually(lambda: self.json("/status")["jobs_open"] == 0, 240)

    def rebuild(self):
        return self.finish(self.post("/rebuilds"))

    def add_song(self, song, **fields):
        return ok(self.put(f"/songs/{segment(song)}", json=fields))

    def upload(self, song, audio):
        return self.put(f"/songs/{segment(song)}/audio", files={"file": audio})

    def play(self, user, *songs, **fields):
        return ok(
            self.post("/plays", json={"plays": [{"user": user, "song": song, **fields} for song in songs]})
        )

    def play_counts(self, user):
        return {item["song"]: item["plays"] for item in self.items(f"/users/{segment(user)}/ratings")}

    def new_key(self, scope="write", user=None):
        return ok(self.post("/keys", json={"scope": scope, "user": user}))["key"]

    def database(self):
        """An engine on its database; dispose of it when done."""
        url = self.env.get("SEGUE_DATABASE_URL")
        return connect(
            make_url(url) if url else URL.create("sqlite", database=str(self.data_dir / "segue.db"))
        )

    def sql(self, statement):
        engine = self.database()
        with engine.connect() as db:
            result = db.execute(statement)
            rows = result.all() if result.returns_rows else None
        engine.dispose()
        return rows

    def empty(self):
        """Back to a fresh install, far sooner than a restart."""

        engine = self.database()
        with engine.connect() as db:
            begin_writing(db)
            for table in TABLES:
                if table.name not in ("state", "workers"):
                    db.execute(delete(table))
            db.execute(
                update(state).values(
                    snapshot=None, snapshot_info=None, songs_revision=state.c.songs_revision + 1
                )
            )
            db.commit()
        engine.dispose()
        for upload in self.data_dir.glob("storage/incoming/*"):
            upload.unlink(missing_ok=True)


def family(parent):
    """A process that a test started, and all its descendants."""
    if parent is None or parent.poll() is not None:
        return []
    return [psutil.Process(parent.pid), *psutil.Process(parent.pid).children(recursive=True)]


def kill_family(parent):
    for process in family(parent):
        with suppress(psutil.NoSuchProcess):
            process.kill()
    if parent:
        parent.wait()


def ok(response):
    assert response.is_success, f"{response.status_code} {response.text}"
    return response.json() if response.content else None


def refusal(response, status):
    """The `detail` of a problem with this status."""
    assert response.status_code == status, f"{response.status_code} {response.text}"
    assert response.headers["content-type"] == "application/problem+json"
    return response.json()["detail"]
