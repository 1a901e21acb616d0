"""The long fault run and the soak: `python -m benchmarks.faults [--faults 50 | --soak-minutes 20]`."""

import argparse
import random
import time
from collections import Counter

from benchmarks.stacks import STACKS, running
from tests.harness.faults import Load, possible_faults
from tests.harness.servers import eventually
from tests.harness.service import ok

# The service is left to rebuild as it would for a user.
REBUILDING = {"SEGUE_REBUILD_QUIET_S": "5", "SEGUE_REBUILD_LONGEST_WAIT_S": "20"}


def fault_run(stack, kills, seed):
    chance, struck = random.Random(seed), Counter()
    with running(stack, **REBUILDING) as service:
        faults = possible_faults(service, *service.servers)
        with Load(service) as load:
            while sum(count for name, count in struck.items() if name.startswith("kill")) < kills:
                enough = load.plays.total() + 5
                eventually(lambda enough=enough: load.faults or load.plays.total() > enough)
                time.sleep(chance.uniform(0.5, 4))
                name = chance.choice(sorted(faults))
                faults[name]()
                struck[name] += 1
        load.check()
    writes = f"{load.plays.total():,} plays, {len(load.ratings)} ratings, {len(load.uploads)} uploads"
    print(f"| {stack} | {dict(struck)} | {writes} | {load.retries:,} | all there, once |")


def soak(stack, minutes):
    """The same songs are uploaded over and over, so that the catalogue itself does not grow."""
    with running(stack, **REBUILDING) as service, Load(service, uploaded_songs=20) as load:
        print(
            f"| {stack}: minute | memory, MB | open files | data folder, MB | plays |\n|---|---|---|---|---|"
        )
        started = time.monotonic()
        for step in range(1, 11):
            while time.monotonic() - started < step * minutes * 6:
                ok(service.get(f"/users/u{random.randrange(5)}/recommendations?heard=any"))
                time.sleep(0.02)
            processes = service.processes()
            memory = sum(process.memory_full_info().uss for process in processes) / 1e6
            files = sum(process.num_fds() for process in processes)
            disk = sum(file.lstat().st_size for file in service.data_dir.rglob("*") if file.exists()) / 1e6
            print(
                f"| {step * minutes / 10:g} | {memory:.0f} | {files} | {disk:.1f} | {load.plays.total():,} |"
            )
        assert not load.faults, load.faults


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--stack", choices=STACKS, action="append")
    parser.add_argument("--faults", type=int, default=50, help="how many kills, beside the other faults")
    parser.add_argument("--soak-minutes", type=float)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for stack in options.stack or STACKS:
        soak(stack, options.soak_minutes) if options.soak_minutes else fault_run(
            stack, options.faults, options.seed
        )
