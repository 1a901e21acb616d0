import os
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests.harness.servers import Postgres, Redis
from tests.harness.service import Service
from tests.sources.fetching.hosts import Host
from tests.sources.scrobbles.scrobbling import Upstream
from tests.sources.servers.servers import StandIn, Supysonic

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# No test may reach a developer's own data, whatever their shell has set.
for name in [name for name in os.environ if name.startswith("SEGUE_")]:
    del os.environ[name]
_data_dir = tempfile.TemporaryDirectory(prefix="segue-test-")
os.environ["SEGUE_DATA_DIR"] = _data_dir.name


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("The public data sets are not beside this checkout, and their terms keep them out of it.")
    return folder


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def redis_server():
    with Redis() as server:
        yield server


@pytest.fixture(params=["sqlite", "postgresql"])
def stack(request):
    """SQLite with the folder broker, then PostgreSQL with Redis."""
    return request.param


@pytest.fixture(scope="session")
def stack_env(request):
    """The settings for a new, empty database and broker on a stack."""

    def make(stack):
        if stack == "sqlite":
            return {}
        return {
            "SEGUE_DATABASE_URL": request.getfixturevalue("postgres").new_database(),
            "SEGUE_BROKER_URL": request.getfixturevalue("redis_server").new_database(),
        }

    return make


@pytest.fixture(scope="session")
def running_service(stack_env, tmp_path_factory):
    """Each stack's one shared service, emptied. It may fetch from loopback, and never rebuilds unasked."""
    running = {}

    def emptied(stack):
        if stack not in running:
            env = stack_env(stack) | {"SEGUE_FETCH_ALLOWED_HOSTS": "127.0.0.1"}
            running[stack] = Service(tmp_path_factory.mktemp(stack), env)
            running[stack].start().wait_for_worker()
        running[stack].empty()
        return running[stack]

    yield emptied
    for service in running.values():
        service.kill()


@pytest.fixture
def service(running_service, stack):
    return running_service(stack)


@pytest.fixture
def sqlite_service(running_service):
    """For behaviour in which the database plays no part."""
    return running_service("sqlite")


@pytest.fixture
def new_service(stack_env, tmp_path):
    """Start a service of the test's own, to configure, restart or kill. Each costs several seconds."""
    started = []

    def start(stack="sqlite", *, options=(), **env):
        started.append(Service(tmp_path / f"service-{len(started)}", stack_env(stack) | env, options))
        return started[-1].start()

    yield start
    for service in started:
        service.kill()


@pytest.fixture
def host():
    with Host() as server:
        yield server


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture
def stand_in():
    with StandIn() as server:
        yield server


@pytest.fixture
def supysonic(tmp_path):
    server = Supysonic(tmp_path)
    yield server
    server.stop()
