"""Every speed benchmark, one after another: `python -m benchmarks [DATA]`.

DATA holds songs.parquet and plays.tsv. Without it, 100,000 songs and listeners are generated.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.generate import generate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, nargs="?")
data = parser.parse_args().data

with tempfile.TemporaryDirectory() as scratch:
    if data is None:
        generate(data := Path(scratch))
    plays = data / "plays.tsv"
    runs = [["serving", data], ["serving", data, "--stack", "postgresql"], ["rebuild", data, "--reads"]]
    runs += [["traffic", data], ["placements", data], ["growth"], ["players"], ["library"]]
    runs += [["writes"], ["imports", plays], ["imports"], ["taste_profile", plays, "--more-than", "200"]]
    runs += [["analysis"], ["backlog"], ["profiles"], ["scan"]]
    failed = []
    for name, *arguments in runs:
        print(f"\n## {name} {' '.join(map(str, arguments))}\n", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
            failed.append(name)
sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)
