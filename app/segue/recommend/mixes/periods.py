"""When a mix is due to be drawn anew."""

from datetime import datetime, timedelta

from segue.core.units import DAY_S, HOUR_S

# Periods count from a Monday at 04:00, so a daily mix is new each morning and never changes mid-evening.
_FIRST_MONDAY = datetime.fromisoformat("1970-01-05T04:00")


def end_of_period(moment: float, hours: float) -> float:
    """Periods follow the local clock, so the one in which summer time begins or ends is shorter or longer."""
    local, period = datetime.fromtimestamp(moment), timedelta(hours=hours)  # noqa: DTZ006
    end = _FIRST_MONDAY + ((local - _FIRST_MONDAY) // period + 1) * period
    return end.replace(fold=local.fold).timestamp()


def due_at(drawn_at: float, hours: float, now: float) -> float:
    """A mix that was drawn by a clock far ahead is due at once. A small correction changes nothing."""
    return now if drawn_at > now + min(hours * HOUR_S, DAY_S) else end_of_period(drawn_at, hours)
