"""Real services for benchmarks to measure."""

import argparse
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.harness.servers import Postgres, Redis
from tests.harness.service import Service

STACKS = ("sqlite", "postgresql")


def data_parser(description):
    """For a benchmark that loads a folder of data into one stack."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    parser.add_argument("--stack", choices=STACKS, default="sqlite")
    return parser


@contextmanager
def running(stack, options=(), **env):
    """A started service, with `servers`: its PostgreSQL and Redis, or nothing."""
    with ExitStack() as started:
        servers = ()
        if stack == "postgresql":
            servers = postgres, redis = started.enter_context(Postgres()), started.enter_context(Redis())
            env |= {"SEGUE_DATABASE_URL": postgres.new_database(), "SEGUE_BROKER_URL": redis.new_database()}
        service = Service(started.enter_context(tempfile.TemporaryDirectory()), env, options)
        service.servers = servers
        started.callback(service.kill)
        yield service.start()
