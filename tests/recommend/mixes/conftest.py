import json

import pytest


@pytest.fixture
def add_songs():
    def add(service, rows):
        table = "\n".join(map(json.dumps, rows)).encode()
        service.finish(service.post("/imports/songs", files={"file": table}))

    return add
