"""Telling a part that is away, which mends by itself, from a fault in a request or a job."""

import errno
import sqlite3

from sqlalchemy import exc

OUTAGE_ERRORS = (exc.OperationalError, exc.InterfaceError, exc.TimeoutError, OSError)

DISK_FULL = "The disk is full. Free some space; Segue then carries on by itself."
DATABASE_AWAY = "The database is not answering. Segue carries on by itself once it is back."

# PostgreSQL's classes of error: connection, lack of resources, lock not available, operator intervention,
# a transaction left idle, and deadlock.
_POSTGRESQL_OUTAGES = ("08", "53", "55P03", "57", "25P03", "40P01")
_SQLITE_OUTAGES = ("SQLITE_BUSY", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_PROTOCOL")


def describe_outage(error: BaseException) -> str | None:
    if isinstance(error, OSError):
        return DISK_FULL if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if isinstance(error, exc.TimeoutError):
        return DATABASE_AWAY
    if not isinstance(error, exc.DBAPIError):
        return None
    if isinstance(error.orig, sqlite3.Error):
        code = getattr(error.orig, "sqlite_errorname", "")
        away = code.startswith(_SQLITE_OUTAGES)
    else:
        code = getattr(error.orig, "sqlstate", None) or ""
        never_reached = not code and isinstance(error, OUTAGE_ERRORS)
        away = never_reached or error.connection_invalidated or code.startswith(_POSTGRESQL_OUTAGES)
    if code in ("SQLITE_FULL", "53100"):
        return DISK_FULL
    return DATABASE_AWAY if away else None
