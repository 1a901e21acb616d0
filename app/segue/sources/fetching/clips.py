"""Fetching clips and analysing them. No clip outlasts its job."""

from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection, select

from segue.core import storage
from segue.core.errors import Invalid
from segue.db.tables import songs
from segue.db.transactions import reading, writing
from segue.jobs.running import Job, Later, Lost
from segue.jobs.service import requeue
from segue.jobs.tables import jobs
from segue.library.analysis.handlers import SUPERSEDED, analyse_fetched
from segue.sources.fetching import manifest, pacing
from segue.sources.fetching.download import download
from segue.sources.fetching.errors import NoClip, TryAgain
from segue.sources.fetching.providers import get_provider
from segue.sources.fetching.settings import get_fetch_settings


def analyse_clips(batch: list[Job]) -> None:
    """The clips are fetched side by side, and each is analysed as it arrives."""
    with storage.scratch_folder() as folder, ThreadPoolExecutor(len(batch)) as pool:
        fetches = {pool.submit(_fetch, job, folder / str(job.id)): job for job in batch}
        for fetch in as_completed(fetches):
            with suppress(Lost):
                _finish(fetches[fetch], fetch)


def _fetch(job: Job, path: Path) -> Path | None:
    with reading() as db:
        if db.scalar(select(songs.c.audio).where(songs.c.key == job.params["song"])) != job.params["audio"]:
            return None
    scheme, _, rest = job.params["audio"].partition(":")
    link = rest if scheme == "url" else get_provider(scheme).clip_url(rest)
    with path.open("wb") as file:
        download(link, file, max_mb=get_fetch_settings().fetch_max_mb)
    return path


def _finish(job: Job, fetch: Future[Path | None]) -> None:
    try:
        path = fetch.result()
        result = analyse_fetched(job, path) if path else SUPERSEDED
    except (Invalid, Later) as setback:
        with writing() as db:
            _handle_setback(db, job, setback)
        return
    with writing() as db:
        job.succeed(db, result)
        if _is_from_provider(job):
            reason = result.get("skipped")
            manifest.settle(db, job.params, "failed" if reason else "analysed", reason)


def _handle_setback(db: Connection, job: Job, setback: Invalid | Later) -> None:
    job.held_row(db)
    this, tries = jobs.c.id == job.id, (job.checkpoint or 0) + 1
    if isinstance(setback, Later):
        requeue(db, this, delay_s=setback.delay_s)
    elif isinstance(setback, TryAgain) and tries < pacing.MOST_TRIES:
        requeue(db, this, delay_s=pacing.backoff_s(tries), checkpoint=tries)
    elif isinstance(setback, TryAgain):
        job.fail(db, f"{setback} Gave up after {tries} tries.")
    elif isinstance(setback, NoClip) and _is_from_provider(job) and not _was_analysed(db, job):
        job.succeed(db, {"skipped": str(setback)})
        manifest.settle(db, job.params, "skipped", str(setback))
    else:
        job.fail(db, str(setback))


def _is_from_provider(job: Job) -> bool:
    return not job.params["audio"].startswith("url:")


def _was_analysed(db: Connection, job: Job) -> bool:
    return db.scalar(select(songs.c.analysed_by).where(songs.c.key == job.params["song"])) is not None
