"""Prometheus metrics. Those of requests are summed over this machine's API processes, through files; those
of jobs and the snapshot are read from the database, and so are the same on every machine."""

import os
import time
from collections.abc import Iterator
from functools import cache
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from app.db.connections import reading
from app.db.tables import state
from app.jobs.bell import live_workers
from app.jobs.kinds import QUEUES
from app.jobs.tables import jobs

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


class DatabaseCollector(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        with reading() as db:
            queued = dict(db.execute(_count_jobs("queued", "queue")).all())
            failed = db.execute(_count_jobs("failed", "kind")).all()
            snapshot = db.scalar(select(state.c.snapshot_info))
            alive = len(live_workers(db))
        depth = GaugeMetricFamily("segue_queue_depth", "Jobs waiting for a worker.", labels=["queue"])
        for queue in QUEUES:
            depth.add_metric([queue], queued.get(queue, 0))
        failures = GaugeMetricFamily(
            "segue_failed_jobs", "Jobs that failed in the last 30 days.", labels=["kind"]
        )
        for kind, count in failed:
            failures.add_metric([kind], count)
        yield from (depth, failures, GaugeMetricFamily("segue_workers", "Workers alive.", alive))
        if snapshot:
            age_s = time.time() - snapshot["built_at"]
            yield GaugeMetricFamily("segue_snapshot_age_seconds", "Time since the snapshot was built.", age_s)


def render_metrics() -> bytes:
    registry = CollectorRegistry()
    registry.register(DatabaseCollector())
    registry.register(MultiProcessCollector(None) if "PROMETHEUS_MULTIPROC_DIR" in os.environ else REGISTRY)
    return generate_latest(registry)


def _count_jobs(in_state: str, by: str) -> Any:
    return select(jobs.c[by], func.count()).where(jobs.c.state == in_state).group_by(jobs.c[by])
