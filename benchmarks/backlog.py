"""Analysis through the queue, against the bare model: `python -m benchmarks.backlog [--files 1000]`."""

import argparse
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from benchmarks import songs
from benchmarks.analysis import thirty_seconds
from benchmarks.stacks import STACKS, running
from segue.audio.model import GenreModel
from tests.harness.servers import eventually
from tests.harness.service import ok


def seconds(action, *arguments, **options):
    started = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - started


def measure(stack, paths, count, bare_s):
    """The backlog is uploaded first, so that the one worker process is all that is timed."""
    clips = [path.read_bytes() for path in paths]
    with running(stack, options=["--no-worker"]) as service:

        def classify():
            return seconds(lambda: ok(service.post("/classify", files={"file": clips[0]})))

        def upload_all(name):
            return [
                ok(service.upload(f"{name}{n}", clip)) for n, clip in enumerate(islice(cycle(clips), count))
            ]

        def state(job):
            return service.json(f"/jobs/{job['id']}")["state"]

        def drain(meanwhile):
            pages = [f"/jobs?kind=analyse&n=1&state={open_state}" for open_state in ("queued", "running")]
            while any(service.json(page)["items"] for page in pages):
                meanwhile()
                time.sleep(0.1)

        jobs = upload_all("a")
        worker = service.add_worker()
        eventually(lambda: state(jobs[0]) != "queued")
        queued_s = seconds(drain, lambda: None) / count
        assert service.json("/status")["analysed"] == count
        idle_s = statistics.median(classify() for _ in range(20))

        worker.terminate()
        worker.wait()
        jobs, busy = upload_all("b"), []
        service.add_worker(SEGUE_WORKER_PROCESSES="2")
        eventually(lambda: state(jobs[0]) == "succeeded")
        drain(lambda: busy.append(classify()))
    print(
        f"| {stack} | {1 / bare_s:.1f} | {1 / queued_s:.1f} | {bare_s / queued_s:.0%} "
        f"| {1000 * (idle_s - bare_s):.0f} ms | {1000 * max(busy):.0f} ms |"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=1000)
    count, model = parser.parse_args().files, GenreModel(device="cpu")
    print("| stack | bare, files a second | queued | share | an idle classify adds | slowest in a backlog |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = [songs.write(folder / f"{n}.mp3", clip) for n, clip in enumerate(thirty_seconds([], folder))]
        for stack in STACKS:
            model.analyse(paths[0])
            bare_s = statistics.mean(seconds(model.analyse, path) for path in paths * 30)
            measure(stack, paths, count, bare_s)


if __name__ == "__main__":
    main()
