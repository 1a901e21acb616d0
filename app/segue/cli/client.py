"""Calling the running service from the command line. Slow imports wait until it is called."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from segue.cli.output import plain, progress_bars
from segue.core.errors import Problem

if TYPE_CHECKING:
    import httpx

ADDRESS_FILE = "address"
OPEN_STATES = ("queued", "running")
# How long a job is still watched for while the service restarts.
PATIENCE_S = 60


class Refused(Problem):
    def __init__(self, detail: str, status: int) -> None:
        super().__init__(detail)
        self.status = status


def segment(identifier: str) -> str:
    """An id as part of a path. Dots are encoded too, or `..` would be taken for a step upwards."""
    return quote(identifier, safe="").replace(".", "%2E")


class Client:
    """On the service's machine it finds the address and the key in the data folder."""

    def __init__(self, url: str | None = None) -> None:
        import httpx

        from segue.core.settings import get_settings

        settings = get_settings()
        self.url = url or settings.url or _read(settings.data_dir / ADDRESS_FILE) or "http://127.0.0.1:8000"
        given = settings.key or settings.admin_key
        if not (key := given.get_secret_value() if given else _read(settings.data_dir / "admin.key")):
            raise Problem(
                f"No service has run from {settings.data_dir}. Start one with `segue serve`, "
                "or set SEGUE_URL and SEGUE_KEY to reach one elsewhere."
            )
        self.http = httpx.Client(
            base_url=self.url,
            headers={"Authorization": f"Bearer {key}"},
            timeout=httpx.Timeout(600, connect=5),
            # A proxy from the environment is for other hosts, and must not see this machine's key.
            trust_env=bool(settings.url),
        )

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON."""
        response = self.send(method, path, **options)
        return response.json() if response.content else None

    def send(self, method: str, path: str, **options: Any) -> "httpx.Response":
        """A refusal is raised as `Refused`, with the service's own words."""
        import httpx

        try:
            response = self.http.request(method, path, **options)
        except httpx.TransportError as error:
            raise Refused(f"No answer from {self.url} ({error}). Is `segue serve` running?", 503) from error
        if response.is_error:
            explained = response.headers.get("content-type") == "application/problem+json"
            detail = (
                response.json()["detail"] if explained else f"{self.url} answered {response.status_code}."
            )
            raise Refused(detail, response.status_code)
        return response

    def items(self, path: str, **params: Any) -> Iterator[Any]:
        """Every item of a list that pages."""
        while True:
            page = self.call("GET", path, params=params)
            yield from page["items"]
            if not page["next_cursor"]:
                return
            params["cursor"] = page["next_cursor"]

    def watch(self, job: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The job again and again, and last as it ended."""
        started = answered = time.monotonic()
        while job["state"] in OPEN_STATES:
            yield job
            time.sleep(min((time.monotonic() - started) / 5, 0.5))
            try:
                job, answered = self.call("GET", f"/jobs/{job['id']}"), time.monotonic()
            except Refused as refusal:
                if refusal.status != 503 or time.monotonic() - answered > PATIENCE_S:
                    raise
        yield job

    def ending(self, job: dict[str, Any]) -> dict[str, Any]:
        *_, job = self.watch(job)
        return job

    def finish(self, job: dict[str, Any], description: str) -> dict[str, Any]:
        """Show a job's progress, and return it once it has succeeded."""
        with progress_bars() as bars:
            bar, told = bars.add_task(description, total=None), None
            for job in self.watch(job):  # noqa: B020
                waiting = " (waiting for a worker)" if job["state"] == "queued" else ""
                bars.update(bar, completed=job["done"], total=job["total"], description=description + waiting)
                if job["state"] in OPEN_STATES and job["error"] not in (None, told):
                    told = job["error"]
                    print(f"Job {job['id']} has to wait. {plain(told)}", file=sys.stderr)
        if job["state"] != "succeeded":
            raise Problem(job["error"] or f"Job {job['id']} was cancelled.")
        return job


def _read(path: Path) -> str | None:
    return path.read_text().strip() if path.exists() else None
