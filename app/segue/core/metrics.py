"""Prometheus metrics of requests, summed over this machine's API processes through files."""

from functools import cache
from typing import Any

from prometheus_client import Counter, Histogram

_latency = Histogram(
    "segue_request_duration_seconds",
    "Time to answer a request.",
    ["method", "route", "status"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5),
)
_lists = Counter("segue_lists", "Recommendation lists served.", ["strategy", "fallback"])


def observe_request(route: Any, status: int, seconds: float) -> None:
    # By the route's pattern, so that callers cannot make up new series.
    method, path = (min(route.methods), route.path) if route else ("", "")
    _series(_latency, method, path, status).observe(seconds)


def count_list(strategy: str, fallback: str | None) -> None:
    _series(_lists, strategy, fallback or "none").inc()


@cache
def _series(metric: Any, *labels: object) -> Any:
    return metric.labels(*labels)
