"""Lists while the catalogue changes: `python -m benchmarks.traffic DATA [--stack postgresql]`.

DATA is as for `benchmarks.serving`. Each row is set beside lists alone, from the same run.
"""

import io
import random
import threading
import time
from contextlib import contextmanager

import polars as pl
import psutil
from sqlalchemy import select

from benchmarks.serving import CLIENT_CORE, SERVER_CORE, fill, load, pin
from benchmarks.stacks import data_parser, running
from segue.db.tables import songs
from tests.harness.service import ok

NEW_SONGS = 7000
LISTENERS_WITH_RULES = 1000


@contextmanager
def meanwhile(action, per_second):
    """Repeat an action in the background. It gives a list that gains how long each took."""
    stop, seconds = threading.Event(), []

    def repeat():
        while not stop.is_set():
            started = time.perf_counter()
            action()
            seconds.append(time.perf_counter() - started)
            stop.wait(1 / per_second - seconds[-1])

    thread = threading.Thread(target=repeat)
    thread.start()
    try:
        yield seconds
    finally:
        stop.set()
        thread.join()


def send_songs(service, table):
    file = io.BytesIO()
    table.write_parquet(file)
    service.finish(service.post("/imports/songs", files={"file": file.getvalue()}), timeout=3600)


def tagged(table, prefix):
    """Each song has one of 40 tags and one of 1,000."""
    number = pl.int_range(pl.len())
    return table.select(
        "id",
        tags=pl.concat_list(
            pl.format(f"{prefix}a{{}}", number % 40), pl.format(f"{prefix}b{{}}", number % 1000)
        ),
    )


def measure_lists(service, server, table, users, seconds):
    lists = [f"/users/{user}/recommendations" for user in users]
    unplayed = [song for (song,) in service.sql(select(songs.c.id).where(~songs.c.played))]
    ids, artists = table["id"].to_list(), table["artist"].unique().sort().to_list()
    for user in users[:LISTENERS_WITH_RULES]:
        ok(service.put(f"/users/{user}/rules", json={"rules": [{"not_artist": random.sample(artists, 3)}]}))
    with_rules, lists = lists[:LISTENERS_WITH_RULES], lists[LISTENERS_WITH_RULES:]

    def run(lines):
        return load(server, service.url, lines, key=service.key, seconds=seconds)

    def edit():
        ok(service.patch(f"/songs/{random.choice(ids)}", json={"tags": [f"a{random.randrange(40)}"]}))

    run(lists[::-1])
    results = {"alone": run(lists)}
    with meanwhile(lambda: service.play("explorer", unplayed.pop()), 20):
        results["during 20 first plays a second"] = run(lists)
    with meanwhile(edit, 5):
        results["during 5 edits of tags a second"] = run(lists)
    for family, count in (("a", 40), ("b", 1000)):
        results[f"by one of {count:,} tags"] = run(
            [f"{line}?tag={family}{random.randrange(count)}" for line in lists]
        )
    results[f"for {LISTENERS_WITH_RULES:,} listeners with rules of their own"] = run(with_rules)
    print("| lists | a second | share of the first | p99 | CPU a list | errors |\n" + "|---" * 6 + "|")
    for name, result in results.items():
        share = result.rate / results["alone"].rate
        print(
            f"| {name} | {result.rate:,.0f} | {share:.0%} | {result.p99_ms:.1f} ms"
            f" | {result.cpu_ms:.2f} ms | {result.errors} |"
        )


def measure_imports(service, server, table, user):
    imports = {
        f"{NEW_SONGS:,} new songs": table.sample(NEW_SONGS, seed=0).with_columns(
            id="new-" + pl.col("id"), title=pl.col("title") + " again"
        ),
        "new tags for every song": tagged(table, "new-"),
    }
    print(
        "\n| an import of | the slowest list, during and after | more private memory |\n" + "|---" * 3 + "|"
    )
    for name, songs_table in imports.items():
        before = server.memory_info()
        with meanwhile(lambda: service.json(f"/users/{user}/recommendations"), 20) as seconds:
            send_songs(service, songs_table)
            time.sleep(2)
        after = server.memory_info()
        private = after.rss - after.shared - before.rss + before.shared
        print(f"| {name} | {max(seconds) * 1000:,.0f} ms | {private / 1e6:,.0f} MB |")


def main():
    parser = data_parser(__doc__)
    parser.add_argument("--seconds", type=int, default=5)
    arguments = parser.parse_args()
    random.seed(0)
    table = pl.read_parquet(arguments.data / "songs.parquet")
    with running(arguments.stack, SEGUE_WORKER_PROCESSES="2") as service:
        fill(service, arguments.data)
        send_songs(service, tagged(table, ""))
        service.finish(service.post("/rebuilds"), timeout=3600)
        users = [user["id"] for user in service.items("/users", n=5000)]
        service.json(f"/users/{users[0]}/recommendations")
        server = pin(service.processes_of("segue.server")[0], SERVER_CORE)
        for process in psutil.Process().children(recursive=True):
            if process != server:
                pin(process, CLIENT_CORE)
        measure_lists(service, server, table, users, arguments.seconds)
        measure_imports(service, server, table, users[-1])


if __name__ == "__main__":
    main()
