"""Fields of JSON that other programs wrote, in which anything may be absent or of another type."""

import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from segue.core.units import DAY_S
from segue.core.values import MAX_COUNT, MAX_TEXT_CHARS, UUID, tidy_name

START_OF_1971 = 365 * DAY_S
# An artist's own name may hold a comma or an ampersand.
BETWEEN_ARTISTS = " • "

Parsed = TypeVar("Parsed")


class ListenError(ValueError):
    """The record should be a listen and is not. The message names the cause."""


def outcome_of(parse: Callable[..., Parsed], *arguments: Any) -> Parsed | ListenError:
    """A bad record fails alone."""
    try:
        return parse(*arguments)
    except ListenError as error:
        return error


def required_name(value: Any, field: str) -> str:
    name = optional_name(value, field)
    if name is None:
        raise ListenError(f"{field} is missing or empty.")
    return name


def optional_name(value: Any, field: str) -> str | None:
    if value is None:
        return None
    # Converters turn a title such as 1979 into a number.
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ListenError(f"{field} must be text.")
    name = tidy_name(str(value))
    if len(name) > MAX_TEXT_CHARS:
        raise ListenError(f"{field} is longer than {MAX_TEXT_CHARS} characters.")
    return name or None


def optional_mbid(value: Any) -> str | None:
    """Clients put all sorts here, and the names can still match, so a wrong one is only dropped."""
    mbid = value.strip().lower() if isinstance(value, str) else ""
    return mbid if UUID.fullmatch(mbid) else None


def optional_amount(value: Any, most: float = MAX_COUNT) -> float | None:
    """A number from 0 up, perhaps written as text."""
    try:
        amount = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return amount if 0 <= amount <= most and not isinstance(value, bool) else None


def play_time(value: Any, field: str) -> float | None:
    """Unix seconds from seconds, milliseconds or ISO 8601. None for no time or 1970, which means the same."""
    if value is None or value == "":
        return None
    seconds = optional_amount(value, most=1e13)
    if seconds is None:
        try:
            moment = datetime.fromisoformat(value)
            seconds = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        except (TypeError, ValueError, OverflowError):
            raise ListenError(f"{field} is neither Unix seconds nor a time like 2024-01-31T20:15Z.") from None
    elif seconds >= 1e11:
        seconds /= 1000
    if seconds > time.time() + DAY_S:
        raise ListenError(f"{field} is in the future.")
    return seconds if seconds >= START_OF_1971 else None


def part(record: Any, key: str) -> dict[str, Any]:
    """A nested object that may be absent, null or of another type."""
    value = record.get(key) if isinstance(record, dict) else None
    return value if isinstance(value, dict) else {}
