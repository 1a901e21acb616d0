import os

import pytest

from segue.sources.scans.folders import LIST_FILE


class Music:
    """A music folder of a service; `music / name` is a path in it."""

    def __init__(self, service, folder):
        self.service, self.folder = service, folder
        self.configure(folder)

    def __truediv__(self, name):
        return self.folder / name

    def configure(self, *folders):
        for folder in folders:
            folder.mkdir(exist_ok=True)
        (self.service.data_dir / LIST_FILE).write_bytes(b"\n".join(map(os.fsencode, folders)))

    def scan(self, **body):
        """What the scan did, without the counts that are nought."""
        job = self.service.finish(self.service.post("/scans", json=body))
        assert job["done"] == job["total"]
        return {name: value for name, value in job["result"].items() if value}

    def songs(self):
        return {song["title"]: song for song in self.service.items("/songs")}

    def ids(self):
        return {title: song["id"] for title, song in self.songs().items()}

    def missing(self):
        return {title for title, song in self.songs().items() if song["missing"]}

    def audio(self, title):
        return self.service.get(f"/songs/{self.ids()[title]}/audio").content


@pytest.fixture
def music(service, tmp_path):
    yield Music(service, tmp_path.resolve() / "music")
    (service.data_dir / LIST_FILE).unlink()
