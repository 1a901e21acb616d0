"""Plays a second, and time to start: `python -m benchmarks.writes`."""

import asyncio
import random
import statistics
import subprocess
import time

import orjson

from benchmarks.stacks import STACKS, running
from tests.harness.service import SEGUE

LISTENERS = SONGS = 20_000
SECONDS = 5


def requests(service, count, size, chance):
    """Whole HTTP requests, made beforehand so that the client takes little of the machine."""
    head = f"POST /plays HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {service.key}\r\nContent-Length: "
    for _ in range(count):
        plays = [
            {
                "user": f"u{chance.randrange(LISTENERS)}",
                "song": f"s{int(SONGS * chance.random() ** 3)}",
                "at": chance.randrange(1_600_000_000, 1_700_000_000),
            }
            for _ in range(size)
        ]
        body = orjson.dumps({"plays": plays})
        yield f"{head}{len(body)}\r\n\r\n".encode() + body


async def requests_a_second(port, waiting, connections):
    started, count = time.perf_counter(), len(waiting)

    async def client():
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        while waiting and time.perf_counter() - started < SECONDS:
            writer.write(waiting.pop())
            reply = await reader.readuntil(b"}")
            assert reply.startswith(b"HTTP/1.1 200"), reply
        writer.close()

    await asyncio.gather(*(client() for _ in range(connections)))
    return (count - len(waiting)) / (time.perf_counter() - started)


def median_seconds(action, before=lambda: None):
    times = []
    for _ in range(5):
        before()
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return statistics.median(times)


def main():
    chance = random.Random(0)
    loads = ((20, 10_000, 1), (200, 1000, 1), (30_000, 1, 32), (10_000, 1, 1))
    print("| stack | batches of 10,000 | of 1,000 | singly, 32 connections | singly, one | until ready |")
    print("|---" * 6 + "|")
    for stack in STACKS:
        with running(stack, SEGUE_WORKER_PROCESSES="2") as service:
            rates = []
            for count, size, connections in loads:
                waiting = list(requests(service, count, size, chance))
                rates.append(size * asyncio.run(requests_a_second(service.port, waiting, connections)))
            ready_s = median_seconds(service.start, before=service.stop)
        print(f"| {stack} | {' | '.join(f'{rate:,.0f}' for rate in rates)} | {ready_s:.1f} s |")
    help_s = median_seconds(lambda: subprocess.run([SEGUE, "--help"], capture_output=True, check=True))
    print(f"\n`segue --help`: {help_s:.2f} s")


if __name__ == "__main__":
    main()
