"""Every kind of job and every schedule that the features declare."""

from functools import cache
from typing import TypeVar

from app.features import feature_modules
from app.jobs.kinds import Kind, Schedule

Declared = TypeVar("Declared", Kind, Schedule)


@cache
def all_kinds() -> dict[str, Kind]:
    return _declared(Kind)


def all_schedules() -> dict[str, Schedule]:
    return _declared(Schedule)


def _declared(sort: type[Declared]) -> dict[str, Declared]:
    values = (value for module in feature_modules("jobs") for value in vars(module).values())
    return {value.name: value for value in values if isinstance(value, sort)}
