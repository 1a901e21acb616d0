"""How often a host is asked, by all workers together, and how long to wait after a failure."""

import random
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz

import httpx
from sqlalchemy import Connection, select

from segue.core.clock import SKEW_S
from segue.core.units import DAY_S
from segue.db.transactions import reading, writing
from segue.db.upserts import upsert_row
from segue.jobs.running import Later
from segue.sources.fetching.settings import get_fetch_settings
from segue.sources.fetching.tables import fetch_turns

MOST_TRIES = 5
LONGEST_PAUSE_S = DAY_S
# Past this, the job goes back to the queue and frees its worker.
LONGEST_SLEEP_S = 3


def take_turn(host: str) -> None:
    """Return when a request may go. Turns are not booked ahead, so a pause holds for all who wait."""
    give_up_at = time.time() + LONGEST_SLEEP_S
    while True:
        with reading() as db:
            next_at = _next_turn(db, host)
        if next_at <= time.time():
            with writing() as db:
                if _next_turn(db, host) <= time.time():
                    _postpone(db, host, 1 / get_fetch_settings().fetch_rate)
                    return
        elif next_at > give_up_at:
            raise Later(next_at - time.time())
        time.sleep(max(next_at - time.time(), 0))


def pause(host: str, seconds: float) -> None:
    with writing() as db:
        _postpone(db, host, min(seconds, LONGEST_PAUSE_S))


def wait_asked_s(response: httpx.Response) -> float | None:
    """None unless the other side is busy or failing. Then it is the wait that it asks for, or 0."""
    if response.status_code not in (408, 429) and not response.is_server_error:
        return None
    # The first is ListenBrainz's own.
    stated = response.headers.get("x-ratelimit-reset-in") or response.headers.get("retry-after", "")
    return retry_after_s(stated, time.time()) or 0


def retry_after_s(header: str, now: float) -> float | None:
    """A `Retry-After` header is a number of seconds or a date."""
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(mktime_tz(date) - now, 0)
        if (seconds := float(header)) >= 0:
            return seconds
    return None


def backoff_s(tries: int) -> float:
    """Doubling, and spread out so that jobs which failed together do not return together."""
    return get_fetch_settings().fetch_backoff_s * 2.0 ** (tries - 1) * random.uniform(1, 1.25)


def _next_turn(db: Connection, host: str) -> float:
    next_at = db.scalar(select(fetch_turns.c.next_at).where(fetch_turns.c.host == host)) or 0.0
    # One further off than any pause is from before the clock was set back.
    return next_at if next_at < time.time() + LONGEST_PAUSE_S + SKEW_S else 0.0


def _postpone(db: Connection, host: str, seconds: float) -> None:
    next_at = max(_next_turn(db, host), time.time() + seconds)
    upsert_row(db, fetch_turns, {"host": host, "next_at": next_at}, update=["next_at"])
