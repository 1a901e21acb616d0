import pytest

from tests.fetching.hosts import Host


@pytest.fixture
def host():
    with Host() as server:
        yield server
