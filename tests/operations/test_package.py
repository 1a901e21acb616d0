import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_wheel_holds_every_file_that_the_service_needs_and_no_torch(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
        [metadata] = [wheel.read(name).decode() for name in packed if name.endswith("/METADATA")]
    files = (file for package in ("app", "workers", "migrations") for file in (ROOT / package).rglob("*.*"))
    assert {str(file.relative_to(ROOT)) for file in files if "__pycache__" not in file.parts} <= packed
    required = [
        line for line in metadata.splitlines() if line.startswith("Requires-Dist") and "extra ==" not in line
    ]
    assert required
    assert not [line for line in required if "torch" in line]
