import pytest

from tests.recommend.lists.conftest import fill, world  # noqa: F401


@pytest.fixture
def filled(sqlite_service, fill):  # noqa: F811
    return fill(sqlite_service)
