"""`segue serve`: the parent of the API processes and the worker."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

from filelock import FileLock, Timeout

from segue.cli.welcome import announce
from segue.core.errors import Conflict
from segue.core.logs import configure_logging
from segue.core.processes import Child, stop_all, stop_signal
from segue.core.secrets import admin_key
from segue.core.settings import get_settings

MEMORY = "/dev/shm"
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def use_demo_folder() -> None:
    """Whatever is configured, the demo touches no real database, broker, storage or music."""
    os.environ["SEGUE_DATA_DIR"] = str(get_settings().folder("demo"))
    for name in ("DATABASE_URL", "BROKER_URL", "STORAGE_URL", "MUSIC_DIRS", "URL", "KEY"):
        os.environ.pop(f"SEGUE_{name}", None)
    get_settings.cache_clear()


def run(*, host: str, port: int, processes: int, worker: bool, demo: bool) -> None:
    configure_logging()
    # The metrics are memory-mapped files, which on a full disk would kill the process that writes to them.
    in_memory = TemporaryDirectory(
        prefix="segue-metrics-", dir=MEMORY if os.access(MEMORY, os.W_OK) else None
    )
    with in_memory as metrics, _only_server_here(), _listen(host, port) as listener:
        env = {"PROMETHEUS_MULTIPROC_DIR": metrics, "OPENBLAS_NUM_THREADS": "1"}
        descriptor = listener.fileno()
        servers = [
            Child("segue.server", str(descriptor), env=env, files=[descriptor]) for _ in range(processes)
        ]
        workers = [Child("segue_workers", "--child", _worker_name())] if worker else []
        try:
            _prepare()
            for child in workers:
                _start_worker(child)
            stop = stop_signal()
            for child in servers:
                child.release()
            address = EVERY_ADDRESS.get(host, host), listener.getsockname()[1]
            threading.Thread(target=announce, args=(*address, demo), daemon=True).start()
            while not stop.wait(0.2):
                for child in servers + workers:
                    child.keep_alive()
        finally:
            stop_all(servers + workers)


@contextmanager
def _only_server_here() -> Iterator[None]:
    folder = get_settings().folder()
    try:
        held = FileLock(folder / "serve.lock").acquire(blocking=False)
    except Timeout:
        raise Conflict(
            f"Another `segue serve` is using {folder}. Stop it, or set SEGUE_DATA_DIR to another folder."
        ) from None
    with held:
        yield


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise Conflict(
            f"Cannot listen on {host} port {port}: {cause}. Choose another --port or --host."
        ) from None


def _prepare() -> None:
    """Fail here, once and in plain words, rather than again and again in a child."""
    from segue.db.migrate import migrate

    if model := get_settings().model:
        from segue.audio.model import read_model_info

        read_model_info(model)
    migrate()
    admin_key()


def _start_worker(child: Child) -> None:
    """Wait for its first heartbeat, so that the very first request finds it."""
    from segue.db.transactions import get_engine, reading
    from segue.jobs.wakeup import live_workers

    name, started = _worker_name(), time.time()
    child.release()
    with reading() as db:
        while not any(worker.name == name and worker.seen_at > started for worker in live_workers(db)):
            if child.process.poll() is not None:
                raise Conflict("The worker could not start, for the reason above.")
            time.sleep(0.02)
    get_engine().dispose()


def _worker_name() -> str:
    """The same after a restart, so that the worker takes its jobs back without waiting out their lease."""
    identity = get_settings().data_dir / "worker.id"
    if not identity.exists():
        identity.write_text(os.urandom(4).hex())
    return f"{socket.gethostname()}-{identity.read_text()}"
