import pytest

from tests.sources.servers.kinds import Jellyfin, Lms, Navidrome, OldGonic, RealSupysonic


@pytest.fixture(params=[Navidrome, Lms, OldGonic, RealSupysonic, Jellyfin], ids=lambda kind: kind.__name__)
def server(request, tmp_path):
    """Every kind of music server in turn."""
    with request.param(*[tmp_path] * (request.param is RealSupysonic)) as running:
        yield running


@pytest.fixture
def navidrome():
    with Navidrome() as running:
        yield running


@pytest.fixture
def jellyfin():
    with Jellyfin() as running:
        yield running
