"""The demo's data: generated songs, and generated listeners who each favour two styles."""

import random
import time
from datetime import UTC, datetime
from typing import Any

from segue.audio.synthetic import STYLES, synthetic_clip
from segue.cli.client import Client
from segue.core.units import DAY_S

SONGS_PER_STYLE = 12
SONGS_PER_ARTIST = 3
# The last songs of each style have no plays, to show new songs being recommended by their sound.
UNPLAYED_PER_STYLE = 2
LISTENERS = 60
FIRST_LISTENER = "synthetic-1"


def fill_demo(client: Client) -> str:
    """Load the demo through the API, unless it is there already, and name a listener to try."""
    if not _is_filled(client):
        analyses = [
            _add_song(client, style, n) for style in range(len(STYLES)) for n in range(SONGS_PER_STYLE)
        ]
        client.call("POST", "/plays", json={"plays": _plays()})
        for job in analyses:
            client.ending(job)
        client.finish(client.call("POST", "/rebuilds"), "Rebuilding")
    return FIRST_LISTENER


def _is_filled(client: Client) -> bool:
    status = client.call("GET", "/status")
    return bool(status["snapshot"] and status["plays"] and not status["jobs_open"])


def _song_id(style: int, number: int) -> str:
    return f"synthetic-{style + 1}-{number + 1:02}"


def _add_song(client: Client, style: int, number: int) -> Any:
    path, name = f"/songs/{_song_id(style, number)}", STYLES[style].capitalize()
    artist = f"Synthetic {name} {'ABCDEF'[number // SONGS_PER_ARTIST]}"
    client.call(
        "PUT", path, json={"artist": artist, "title": f"{name} study {number + 1}", "tags": ["synthetic"]}
    )
    return client.call("PUT", f"{path}/audio", files={"file": synthetic_clip(style, seed=number)})


def _plays() -> list[dict[str, str]]:
    chance, plays = random.Random(0), []
    numbers = range(SONGS_PER_STYLE - UNPLAYED_PER_STYLE)
    for listener in range(1, LISTENERS + 1):
        styles = chance.sample(range(len(STYLES)), 2)
        for event in range(chance.randint(15, 40)):
            [style] = chance.choices(styles, weights=[2, 1])
            [number] = chance.choices(numbers, weights=[1 / (rank + 1) ** 1.2 for rank in numbers])
            at = datetime.fromtimestamp(int(time.time() - chance.uniform(0, 120) * DAY_S), UTC).isoformat()
            plays.append(
                {"user": f"synthetic-{listener}", "song": _song_id(style, number), "at": at, "id": f"{event}"}
            )
    return plays
