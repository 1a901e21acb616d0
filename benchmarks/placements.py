"""What a placement adds to a list, and what a batch saves: `python -m benchmarks.placements DATA`.

DATA holds songs.parquet and plays.tsv. Needs `wrk`. The figures are the API process's CPU time, with that of
PostgreSQL where it is used, as medians over rounds that take turns.
"""

import json
import statistics
from collections import defaultdict

import psutil
from more_itertools import sliced

from benchmarks.serving import fill, load
from benchmarks.stacks import data_parser, running
from tests.harness.service import ok

BATCH = 1000
VARIANTS = [{"name": name, "share": 0.5} for name in "ab"]
PLACEMENTS = {
    "recorded": {"variants": VARIANTS, "max_showings": 0},
    "recorded, and songs give way": {"variants": VARIANTS},
    "the same, with a boost": {"variants": VARIANTS, "boosts": [{"tag": "featured", "share": 0.2}]},
}


class Together:
    """The API process and the database's, as `load` reads one process."""

    def __init__(self, service):
        self.server = service.processes_of("segue.server")[0]

    def cpu_times(self):
        database = (
            child for child in psutil.Process().children(recursive=True) if child.name() == "postgres"
        )
        return [sum(sum(process.cpu_times()[:2]) for process in (self.server, *database))]


def requests_for(users):
    """By name, the lines for `load`, and how many lists each asks for."""
    kinds = {"plain GET": ([f"/users/{user}/recommendations" for user in users], 1)}
    for number, name in enumerate(PLACEMENTS):
        kinds[name] = [f"/users/{user}/recommendations?placement=p{number}" for user in users], 1
    kinds["plain POST"] = [f"/recommendations\t{json.dumps({'user': user})}" for user in users], 1
    batches = ({"requests": [{"user": user} for user in some]} for some in sliced(users, BATCH))
    kinds[f"batches of {BATCH:,}"] = (
        [f"/recommendations/batch\t{json.dumps(body)}" for body in batches],
        BATCH,
    )
    return kinds


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with running(arguments.stack) as service:
        fill(service, arguments.data)
        for song in service.json("/songs", n=500)["items"]:
            ok(service.patch(f"/songs/{song['id']}", json={"tags": ["featured"]}))
        service.finish(service.post("/rebuilds"), timeout=3600)
        for number, definition in enumerate(PLACEMENTS.values()):
            ok(service.put(f"/placements/p{number}", json=definition))
        users = [user["id"] for user in service.items("/users", n=5000)]
        users = users[: len(users) // BATCH * BATCH]
        service.json(f"/users/{users[0]}/recommendations")
        costs = defaultdict(list)
        for _ in range(arguments.rounds):
            for name, (lines, size) in requests_for(users).items():
                costs[name].append(cpu_ms(service, lines, size))
    print("| lists | CPU a list | times a plain GET |\n|---|---|---|")
    for name, rounds in costs.items():
        ratio = statistics.median(own / plain for own, plain in zip(rounds, costs["plain GET"], strict=True))
        print(f"| {name} | {statistics.median(rounds):.3f} ms | {ratio:.2f} |")


def cpu_ms(service, lines, size):
    if size == 1:
        result = load(Together(service), service.url, lines, key=service.key, seconds=3)
        assert not result.errors
        return result.cpu_ms
    # One at a time, since `wrk` would cut the last batch short.
    before, some = Together(service).cpu_times()[0], lines[:5]
    for path, body in (line.split("\t") for line in some):
        service.post(path, content=body).raise_for_status()
    return 1000 * (Together(service).cpu_times()[0] - before) / (size * len(some))


if __name__ == "__main__":
    main()
