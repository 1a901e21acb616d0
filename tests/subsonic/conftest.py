import pytest

from tests.subsonic.servers import StandIn, Supysonic


@pytest.fixture
def supysonic(tmp_path):
    server = Supysonic(tmp_path)
    yield server
    server.stop()


@pytest.fixture
def stand_in():
    server = StandIn()
    yield server
    server.stop()
