"""How each route and command grows with the installation: `python -m benchmarks.growth [--songs 10000]`.

It fills one service, and then another ten times as large, with all that the features read: albums, tags,
copies, timed plays and skips, and a music server. Ana's history and server grow with it; other listeners
only become more.
"""

import argparse
import http.client
import random
import statistics
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from urllib.parse import quote

import numpy as np
import orjson
import polars as pl

from benchmarks.generate import generate
from benchmarks.library import describe
from benchmarks.stacks import STACKS, running
from tests.harness.service import ok
from tests.sources.servers.servers import StandIn, connect, failure, track

TIMES = 10
# Each row has as many tries as fit in this time, between these numbers.
SECONDS, FEWEST, MOST = 0.5, 3, 200


def catalogue(folder, size):
    generate(folder, users=size // 10, songs=size)
    number, rng = pl.int_range(size), np.random.default_rng(1)
    songs = pl.DataFrame(map(describe, range(size))).with_columns(
        pl.read_parquet(folder / "songs.parquet", columns=["id", "embedding"]),
    )
    return songs.with_columns(
        title=pl.when(number % 200 == 5)
        .then(pl.format("Sonata No. {}: II. Adagio", number))
        .otherwise("title"),
        tags=pl.concat_list(pl.format("a{}", number // 400 % 40), pl.format("b{}", number % 1000)),
        released=pl.format("{}-06-01", 1960 + number // 100 % 60),
        duration_s=pl.when(number % 500 == 3).then(20).otherwise(150 + (number - (number % 10 == 9)) % 200),
        bpm=rng.integers(60, 180, size),
        energy=rng.random(size),
    )


def timed_plays(folder, size):
    """A year of them, in sittings of ten, with a skip in every twelve."""
    plays = pl.read_csv(
        folder / "plays.tsv", separator="\t", has_header=False, new_columns=["user", "song", "n"]
    )
    own = (size * np.random.default_rng(1).random(size) ** 4).astype(int)
    plays = pl.concat(
        [plays.drop("n"), pl.select(user=pl.lit("ana"), song=pl.format("song-{}", pl.Series(own)))]
    )
    place = pl.int_range(pl.len()).over("user")
    sitting = (place // 10 * 10 * 3e7 / pl.len().over("user")).cast(pl.Int64)
    at = int(time.time()) - 30_003_000 + sitting + place % 10 * 200
    return plays.with_columns(at=at, ms_played=pl.when(place % 12 == 5).then(4000).otherwise(150_000))


def tracks(songs):
    """The server has half of the catalogue, and a fifth as many songs of its own."""
    shared = [
        track(song["id"], song["title"], artist=song["artists"][0], album=song["album"], track=song["track"])
        | {"duration": song["duration_s"], "artistId": song["artists"][0]}
        for song in songs.drop("embedding").head(len(songs) // 2).iter_rows(named=True)
    ]
    return shared + [
        track(f"own-{n}", f"Own {n}", artist=f"Local {n // 20}") for n in range(len(songs) // 10)
    ]


@contextmanager
def installation(stack, size):
    settings = {"SEGUE_WORKER_PROCESSES": "2", "SEGUE_LISTENER_RATE_LIMIT": "100000"}
    with running(stack, **settings) as service, StandIn() as server, tempfile.TemporaryDirectory() as scratch:
        songs = catalogue(folder := Path(scratch), size)
        for kind, table in (("songs", songs), ("plays", timed_plays(folder, size))):
            table.write_parquet(folder / "table.parquet")
            service.cli("import", kind, folder / "table.parquet")
        server.tracks = tracks(songs)
        server.faults["download"] = lambda query: failure(40)
        server.faults["ping"] = lambda query: failure(40) if server.called("download") else None
        connect(service, server)
        service.rebuild()
        service.settle()
        variant = {"name": "shuffled", "share": 0.5, "options": {"shuffle": 0.2}}
        ok(service.put("/placements/home", json={"variants": [variant]}))
        ok(service.put("/placements/boosted", json={"boosts": [{"tag": "a1", "share": 0.2}]}))
        yield service


class Picks:
    """Fills a request's `{song}`, `{user}` and so on, with another each time."""

    def __init__(self, service, size):
        numbers, users = (random.Random(0).sample(range(count), count) for count in (size, size // 10))
        known = [service.json(f"/songs/song-{n}") for n in numbers[:MOST]]
        values = {
            "n": numbers,
            "song": [f"song-{n}" for n in numbers],
            "track": [f"song-{n}" for n in numbers if n < size // 2 and n % 10 == 2],
            "user": [f"user-{n}" for n in users],
            "visitor": [f"user-{n}" for n in reversed(users)],
            "artist": [song["artist_ids"][0] for song in known],
            "artist_name": [quote(describe(n // 2)["artists"][0]) for n in numbers[:MOST]],
            "album": [song["album_id"] for song in known],
            "listen": [listen["id"] for listen in service.json("/users/ana/listens", n=MOST + 1)["items"]],
            "tag": [f"a{n}" for n in range(25)],
        }
        self.values = {name: cycle(each) for name, each in values.items()}

    def __getitem__(self, name):
        return next(self.values[name])


def body(**fields):
    return (
        orjson.dumps(fields)
        .decode()
        .replace("{", "{{")
        .replace("}", "}}")
        .replace("<", "{")
        .replace(">", "}")
    )


FOR_USER = "/users/{user}/recommendations"
FILTERS = "tag={tag} artist={artist} not_artist={artist} album={album} artists=known artists=new heard=only"
FILTERS += " min_bpm=120&max_bpm=130 max_energy=0.3 released_after=2010 not_played_for=30 strategy=trending"
FILTERS += " strategy=newest placement=home placement=boosted format=m3u8"
# Lists of 20 songs. The first is the default.
LISTS = [
    ("GET", FOR_USER),
    *(("GET", f"{FOR_USER}?{option}") for option in FILTERS.split()),
    ("GET", "/users/{user}/next"),
    ("GET", "/songs/{song}/similar"),
    ("GET", "/songs/{song}/radio?n=20"),
    ("GET", "/songs/{song}/radio?n=20&user={user}"),
    ("GET", "/artists/{artist}/radio?n=20"),
    ("GET", "/albums/{album}/radio?n=20"),
    ("POST", "/recommendations", body(user="<user>")),
    ("POST", "/recommendations", body(user="<user>", session=["<song>"] * 5)),
    ("POST", "/recommendations", body(user="<user>", seed_artists=["<artist>"])),
    ("POST", "/recommendations", body(user="<user>", seed_albums=["<album>"])),
    ("GET", "/api/similar_tracks?n=20&item_id={track}"),
    ("GET", "/users/ana/recommendations"),
    ("GET", "/users/ana/recommendations?heard=only"),
    ("GET", "/users/ana/next"),
    ("GET", "/songs/{song}/radio?n=20&user=ana"),
]
# Those that change anything come last.
OTHERS = [
    ("GET", "/songs/{song}/path?to={song}"),
    ("GET", "/api/find_path?start_song_id={track}&end_song_id={track}"),
    ("GET", "/api/similar_artists?artist={artist_name}&include_component_matches=true"),
    *(("GET", f"/{kind}s{rest}") for kind in ("artist", "album") for rest in ("", "?q={n}", f"/{{{kind}}}")),
    *(("GET", f"/{kind}s/{{{kind}}}/similar") for kind in ("artist", "album")),
    *(("GET", f"/{kind}s/{{{kind}}}/cover") for kind in ("artist", "album", "song")),
    *(("GET", f"{FOR_USER}/{kind}") for kind in ("artists", "albums")),
    *(("GET", f"/songs?{option}") for option in ("q={n}", "artist={artist}", "album={album}")),
    ("POST", "/playable", body(songs=["<song>"] * 50)),
    ("POST", "/recommendations/batch", body(requests=[{"user": "<user>"}] * 10)),
    ("GET", "/placements/home/report"),
    *(
        ("GET", f"/users/ana/{part}")
        for part in ("listens", "ratings/{song}", "rules", "mixes", "mixes/daily")
    ),
    ("GET", "/1/feedback/user/ana/get-feedback"),
    ("GET", "/1/user/ana/playlists/createdfor"),
    ("POST", "/users/{user}/mixes/preview", body(query={"seeds": ["<song>"]})),
    ("POST", "/users/{user}/mixes/daily/refresh"),
    ("PUT", "/users/{user}/rules", body(rules=[{"not_artist": ["<artist>"]}])),
    ("POST", "/plays", body(plays=[{"user": "ana", "song": "<song>"}])),
    ("DELETE", "/users/ana/listens/{listen}"),
    ("POST", "/users/ana/matches", body(artist="Nobody", title="Song <n>", song="<song>")),
    ("POST", "/users/{visitor}/merge", body(into="<visitor>")),
    ("POST", "/songs/{song}/merge", body(into="<song>")),
    ("POST", "/songs/{song}/split"),
    ("POST", "/artists/Guest%20{n}/merge", body(into="Prolific Composer")),
]
COMMANDS = [
    *("radio {song}", "path {song} {song}", "mixes ana daily", "save-mix {user} own --tag {tag}"),
    *("songs search {n}", "artists search {n}", "listens list ana", "recommend --all"),
]


def median_ms(action):
    action()
    times = []
    while len(times) < FEWEST or (sum(times) < SECONDS and len(times) < MOST):
        times.append(action())
    return 1000 * statistics.median(times)


def measure(service, size, wanted=""):
    """Milliseconds, by request. httpx would take longer over each than Segue does."""
    picks, connection = Picks(service, size), http.client.HTTPConnection("127.0.0.1", service.port)

    def request(method, path, content=""):
        asked = method, path.format_map(picks), content.format_map(picks).encode() or None
        started = time.perf_counter()
        connection.request(*asked, headers={"Authorization": f"Bearer {service.key}"})
        reply = (response := connection.getresponse()).read()
        assert response.status < 300, (asked, reply)
        return time.perf_counter() - started

    def command(line):
        started = time.perf_counter()
        service.cli(*line.format_map(picks).split())
        return time.perf_counter() - started

    rows = {
        " ".join(asked).replace("{{", "{").replace("}}", "}")[:90]: (request, asked)
        for asked in LISTS + OTHERS
    }
    rows |= {f"segue {line}": (command, [line]) for line in COMMANDS}
    for _ in range(1000):
        request(*LISTS[0])
    return {
        name: median_ms(lambda run=run, asked=asked: run(*asked))
        for name, (run, asked) in rows.items()
        if wanted in name
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--songs", type=int, default=10_000)
    parser.add_argument("--stack", choices=STACKS, default="sqlite")
    options = parser.parse_args()
    sizes, results = (options.songs, TIMES * options.songs), []
    for size in sizes:
        with installation(options.stack, size) as service:
            results.append(measure(service, size))
    small, large = results
    print(f"| ms, one at a time | {sizes[0]:,} songs | {sizes[1]:,} | growth | times the default list |")
    print("|---" + "|--:" * 4 + "|")
    for place, (name, ms) in enumerate(large.items()):
        cost = f"{ms / next(iter(large.values())):.1f}" if place < len(LISTS) else ""
        print(f"| `{name}` | {small[name]:.2f} | {ms:.2f} | {ms / small[name]:.1f} | {cost} |")


if __name__ == "__main__":
    main()
