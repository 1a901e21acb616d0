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
    packages = ("app/segue", "workers/segue_workers", "migrations/segue_migrations")
    for package in (ROOT / name for name in packages):
        files = (file for file in package.rglob("*.*") if "__pycache__" not in file.parts)
        assert {str(file.relative_to(package.parent)) for file in files} <= packed
    assert all(name.startswith("segue") for name in packed)
    required = [
        line for line in metadata.splitlines() if line.startswith("Requires-Dist") and "extra ==" not in line
    ]
    assert required
    assert not [line for line in required if "torch" in line]
