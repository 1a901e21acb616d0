"""Writes under load while parts of the service are killed; then a count of what was acknowledged."""

import itertools
import random
import threading
import time
from collections import Counter
from contextlib import suppress

import httpx
import psutil

from segue.audio.synthetic import synthetic_clip

LISTENERS, SONGS = 5, 20
GIVE_UP_S = 120


class Load:
    """Three clients that each send a write again until it is acknowledged, as a careful caller would."""

    def __init__(self, service, uploaded_songs=10**9):
        self.service, self.uploaded_songs, self.stopping = service, uploaded_songs, threading.Event()
        self.plays, self.ratings, self.uploads = Counter(), {}, {}
        self.retries, self.faults = 0, []
        self.clips = [synthetic_clip(style, 0, seconds=1) for style in range(3)]
        paces = ((self.play, 0.02), (self.rate, 0.05), (self.upload, 0.4))
        self.threads = [threading.Thread(target=self.repeat, args=pace) for pace in paces]

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def repeat(self, write, pause_s):
        chance = random.Random(write.__name__)
        for number in itertools.count():
            try:
                write(number, f"u{chance.randrange(LISTENERS)}", f"s{chance.randrange(SONGS)}")
            except AssertionError as fault:
                self.faults.append(str(fault))
            if self.faults or self.stopping.wait(pause_s):
                return

    def send(self, method, path, **body):
        deadline = time.monotonic() + GIVE_UP_S
        while time.monotonic() < deadline:
            with suppress(httpx.TransportError):
                response = self.service.request(method, path, **body)
                if response.is_success:
                    return
                assert response.status_code == 503, f"{method} {path}: {response.text}"
            self.retries += 1
            time.sleep(0.1)
        raise AssertionError(f"{method} {path} was never acknowledged")

    def play(self, number, user, song):
        self.send("POST", "/plays", json={"plays": [{"user": user, "song": song, "id": f"play-{number}"}]})
        self.plays[user, song] += 1

    def rate(self, number, user, song):
        self.send("PUT", f"/users/{user}/ratings/{song}", json={"rating": number % 5 + 1})
        self.ratings[user, song] = number % 5 + 1

    def upload(self, number, _user, _song):
        clip = self.clips[number % len(self.clips)]
        song = f"upload-{number % self.uploaded_songs}"
        self.send("PUT", f"/songs/{song}/audio", files={"file": clip})
        self.uploads[song] = clip

    def check(self):
        """Every acknowledged write is there exactly once, and every job has ended."""
        service = self.service
        assert not self.faults, self.faults
        assert self.plays and self.ratings and self.uploads
        service.settle()
        users = [user["id"] for user in service.items("/users")]
        stored = {
            (user, row["song"]): row for user in users for row in service.items(f"/users/{user}/ratings")
        }
        assert {pair: row["plays"] for pair, row in stored.items() if row["plays"]} == self.plays
        assert {pair: row["rating"] for pair, row in stored.items() if row["explicit"]} == self.ratings
        assert service.json("/status")["plays"] == self.plays.total()
        # A rebuild that is killed again and again before it can finish gives up, and is tried later.
        assert not (failed := service.items("/jobs", state="failed", kind="analyse")), failed
        service.rebuild()
        for song, clip in self.uploads.items():
            assert service.json(f"/songs/{song}")["analysis"] == "done", song
            assert service.get(f"/songs/{song}/audio").content == clip, song
        assert "database is locked" not in service.log


def possible_faults(service, postgres=None, redis=None):
    """What can go wrong on this stack, by name."""

    def kill(*modules):
        for module in modules:
            for process in service.processes_of(module):
                with suppress(psutil.NoSuchProcess):
                    process.kill()

    def empty_broker():
        if redis:
            redis.client().flushall()
        for message in service.data_dir.glob("broker/*.msg"):
            message.unlink(missing_ok=True)

    faults = {
        "kill the API": lambda: kill("segue.server"),
        "kill the worker's processes": lambda: kill("segue_workers.consumer"),
        "kill the worker": lambda: kill("segue_workers.consumer", "segue_workers"),
        "kill everything": lambda: (service.kill(), service.start()),
        "empty the broker": empty_broker,
    }
    if postgres:
        faults["crash PostgreSQL"] = lambda: (postgres.stop(), postgres.start())
        faults["restart Redis"] = lambda: (redis.stop(), redis.start())
    return faults
