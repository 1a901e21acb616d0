"""Made-up libraries, and shortcuts for reading mixes."""

import json
from datetime import UTC, datetime, timedelta

import numpy as np

from tests.harness.service import ok

MIXES = "/users/ana/mixes"
STYLES = ("jazz", "metal", "folk", "dub")


def add_songs(service, rows):
    table = "\n".join(map(json.dumps, rows)).encode()
    service.finish(service.post("/imports/songs", files={"file": table}))


def styled_songs(count, **fields):
    """`jazz-0` and so on: that many in each style, four to an artist, with a sound for each style."""
    rng = np.random.default_rng(0)
    for number, style in enumerate(STYLES):
        for song in range(count):
            sound = np.eye(16)[number * 4 : number * 4 + 4].sum(axis=0) + 0.25 * rng.normal(size=16)
            names = {"artist": f"{style} band {song // 4}", "title": f"{style} tune {song}"}
            yield {"id": f"{style}-{song}", **names, "genre_tags": [style], "embedding": [*sound], **fields}


def some(style, count, step=1):
    return [f"{style}-{song}" for song in range(0, count * step, step)]


def styles(songs):
    return {song.partition("-")[0] for song in songs}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days=days)).isoformat()


def ids(reply):
    return [item["id"] for item in reply["items"]]


def songs_of(service, mix, **filters):
    return ids(service.json(f"{MIXES}/{mix}", **filters))


def redrawn(service, mix):
    return ids(ok(service.post(f"{MIXES}/{mix}/refresh")))
