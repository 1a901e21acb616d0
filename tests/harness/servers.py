"""PostgreSQL, Redis, S3 and nginx, each on a free loopback port with its files in a temporary folder."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

import psycopg
import redis


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(check, timeout=90, ignore=()):
    """Call until it returns something true, and return that."""
    deadline, last = time.monotonic() + timeout, None
    while time.monotonic() < deadline:
        try:
            if last := check():
                return last
        except ignore as error:
            last = error
        time.sleep(0.05)
    raise AssertionError(f"Still {last!r} after {timeout} s")


class Server:
    stop_signal = signal.SIGTERM
    user = None
    env = None

    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="segue-test-"))
        self.prepare()
        self.start()

    def prepare(self):
        pass

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            self.command(), cwd=self.folder, user=self.user, env=os.environ | (self.env or {}), **quiet
        )
        eventually(self.answers, ignore=(psycopg.OperationalError, redis.RedisError, OSError))

    def answers(self):
        with socket.create_connection(("127.0.0.1", self.port)):
            return True

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(Server):
    # An immediate shutdown, which is as good as a crash.
    stop_signal = signal.SIGQUIT
    # PostgreSQL refuses to run as root.
    user = "nobody" if os.geteuid() == 0 else None

    def prepare(self):
        initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self.programs = Path(initdb).parent
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=segue", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync"]
        subprocess.run(
            [initdb, "data", *options], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-p", str(self.port), "-h", "127.0.0.1", "-k", ""]

    def url(self, database):
        return f"postgresql://segue@127.0.0.1:{self.port}/{database}"

    def answers(self):
        with psycopg.connect(self.url("postgres")):
            return True

    def new_database(self, folder=None):
        """With `folder`, its tables are kept there."""
        name = f"segue_{uuid.uuid4().hex}"
        if folder:
            shutil.chown(folder, self.user or os.getuid())
            self.execute(f"CREATE TABLESPACE {name} LOCATION '{folder}'")
        self.execute(f"CREATE DATABASE {name} TABLESPACE {name if folder else 'pg_default'}")
        return self.url(name)

    def drop_database(self, url):
        name = url.rpartition("/")[2]
        self.execute(f"DROP DATABASE {name} WITH (FORCE)")
        self.execute(f"DROP TABLESPACE IF EXISTS {name}")

    def execute(self, statement):
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(statement)


class Redis(Server):
    databases_used = 0

    def command(self):
        return [
            "redis-server",
            "--port",
            str(self.port),
            "--bind",
            "127.0.0.1",
            "--save",
            "",
            "--databases",
            "999",
        ]

    def client(self):
        return redis.Redis("127.0.0.1", self.port)

    def answers(self):
        with self.client() as client:
            return client.ping()

    def new_database(self):
        self.databases_used += 1
        return f"redis://127.0.0.1:{self.port}/{self.databases_used}"


class SeaweedS3(Server):
    stop_signal = signal.SIGKILL
    secret = uuid.uuid4().hex

    def prepare(self):
        self.env = {"AWS_ACCESS_KEY_ID": "segue", "AWS_SECRET_ACCESS_KEY": self.secret}
        self.env["AWS_ENDPOINT_URL"] = f"http://127.0.0.1:{self.port}"
        parts = ("master.port", "volume.port", "filer.port")
        self.ports = {name: free_port() for part in parts for name in (part, f"{part}.grpc")}
        self.ports |= {"s3.port": self.port, "s3.port.grpc": free_port(), "s3.port.iceberg": 0}

    def command(self):
        options = ["-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-volume.max=0", "-s3"]
        options += ["-master.telemetry=false", "-master.volumeSizeLimitMB=64"]
        return ["weed", "server", *options, *(f"-{name}={port}" for name, port in self.ports.items())]


class Nginx(Server):
    def __init__(self, locations):
        self.locations = locations
        super().__init__()
        self.url = f"http://127.0.0.1:{self.port}"

    def prepare(self):
        temporary = "".join(
            f"{use}_temp_path .;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        )
        server = f"server {{ listen 127.0.0.1:{self.port}; {self.locations} }}"
        (self.folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; events {}"
            f"http {{ access_log off; {temporary} {server} }}"
        )

    def command(self):
        return [
            shutil.which("nginx") or "/usr/sbin/nginx",
            "-p",
            self.folder,
            "-c",
            "nginx.conf",
            "-e",
            "stderr",
        ]
