"""The checks of `segue doctor`. None shows a URL or a driver's message, which can hold a password."""

import io
import shutil
from collections.abc import Callable, Iterator

from sqlalchemy import select

from segue.audio.model import GenreModel
from segue.audio.synthetic import synthetic_clip
from segue.core import storage
from segue.core.errors import Problem
from segue.core.settings import get_settings
from segue.core.units import MEGABYTE
from segue.db.migrate import is_current
from segue.db.transactions import reading
from segue.jobs.broker import get_celery
from segue.jobs.kinds import QUEUES
from segue.jobs.service import is_open
from segue.jobs.tables import jobs
from segue.jobs.wakeup import live_workers

LOW_DISK_MB = 100


def examine() -> Iterator[tuple[str, bool, str]]:
    """Each part, whether it is sound, and what was found or what to do."""
    get_settings()
    for part, (check, advice) in CHECKS.items():
        try:
            yield part, True, check()
        except Problem as error:
            yield part, False, str(error)
        except Exception as error:
            yield part, False, f"{advice} ({type(error).__name__})"


def _database() -> str:
    with reading() as db:
        if not is_current(db):
            raise Problem("It lacks this version's tables. Run `segue migrate`.")
        return f"{db.dialect.name}, up to date"


def _storage() -> str:
    free_mb = shutil.disk_usage(get_settings().folder()).free // MEGABYTE
    if free_mb < LOW_DISK_MB:
        raise Problem(f"Only {free_mb} MB are free in {get_settings().data_dir}. Free some space.")
    name = storage.new_name("incoming")
    storage.save(name, io.BytesIO(b"probe"))
    storage.remove(name)
    return f"writable; {free_mb:,} MB free in {get_settings().data_dir}"


def _broker() -> str:
    with get_celery().connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
    return "answering" if get_settings().broker_url else "files in the data folder"


def _workers() -> str:
    with reading() as db:
        workers = live_workers(db)
    if unserved := [queue for queue in QUEUES if not any(queue in worker.slots for worker in workers)]:
        raise Problem(f"None takes {', '.join(unserved)} jobs. Run `segue serve`, or `segue worker`.")
    return f"{len(workers)} alive"


def _jobs() -> str:
    """A worker may be refused where this machine is not."""
    with reading() as db:
        if job := db.execute(select(jobs).where(is_open, jobs.c.error.is_not(None)).limit(1)).first():
            raise Problem(f"Job {job.id} ({job.kind}) has to wait. {job.error}")
    return "none is held up"


def _model() -> str:
    model = GenreModel(get_settings().model, "cpu")
    model.analyse(io.BytesIO(synthetic_clip(0, 0)))
    return f"{model.info.name}, {len(model.info.labels)} genres"


def _device() -> str:
    settings = get_settings()
    return f"{GenreModel(settings.model, settings.device).device} (SEGUE_DEVICE is {settings.device})"


CHECKS: dict[str, tuple[Callable[[], str], str]] = {
    "database": (_database, "It cannot be reached. Start it, or correct SEGUE_DATABASE_URL."),
    "storage": (_storage, "It cannot be written. Check SEGUE_DATA_DIR, SEGUE_STORAGE_URL and its keys."),
    "broker": (_broker, "It cannot be reached. Start Redis, or correct SEGUE_BROKER_URL."),
    "workers": (_workers, "They cannot be seen until the database is sound."),
    "jobs": (_jobs, "They cannot be seen until the database is sound."),
    "model": (_model, "It cannot be run. Unset SEGUE_MODEL, or export it again with `segue-train export`."),
    "device": (_device, "It cannot be used. Set SEGUE_DEVICE=cpu."),
}
