"""The metrics page. Those of jobs and the snapshot come from the database, so are the same everywhere."""

import os
import time
from collections.abc import Iterator
from typing import Any

from prometheus_client import REGISTRY, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector
from sqlalchemy import func, select

from segue.db.tables import state
from segue.db.transactions import reading
from segue.jobs.kinds import QUEUES
from segue.jobs.tables import jobs
from segue.jobs.wakeup import live_workers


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
