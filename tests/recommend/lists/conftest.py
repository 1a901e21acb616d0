import io

import polars as pl
import pytest

from tests.engine.planted import GENRES, plant


@pytest.fixture(scope="session")
def world():
    return plant(listeners=24)


@pytest.fixture
def fill(world):
    """Import the planted songs, as `s000` on, and their plays, by `u0` on. Then rebuild."""

    def fill(service, *, plays=True):
        numbers = range(len(world.scenes))
        songs = {
            "id": [f"s{song:03}" for song in numbers],
            "artist": [f"Artist {artist}" for artist in world.artists],
            "title": [f"Song {song}" for song in numbers],
            "released": [f"{1900 + song % 100}-06-01" for song in numbers],
            "tags": [["even" if song % 2 == 0 else "odd", *["rare"] * (song % 15 == 0)] for song in numbers],
            "embedding": world.embeddings,
            "genres": pl.DataFrame(world.genres, schema=GENRES, orient="row").to_struct(),
        }
        table = io.BytesIO()
        pl.DataFrame(songs).write_parquet(table)
        service.finish(service.post("/imports/songs", files={"file": table.getvalue()}))
        if plays:
            log = world.plays.tocoo()
            rows = (
                f"u{user}\ts{song:03}\t{n:.0f}\n" for user, song, n in zip(*log.coords, log.data, strict=True)
            )
            service.finish(service.post("/imports/plays", files={"file": "".join(rows).encode()}))
        service.rebuild()
        return service

    return fill
