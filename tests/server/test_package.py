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


def test_segue_runs_beside_packages_with_the_names_of_its_folders(new_service, tmp_path):
    for name in ("app", "workers", "training", "migrations"):
        (tmp_path / "theirs" / name).mkdir(parents=True)
        (tmp_path / "theirs" / name / "__init__.py").write_text(f"raise SystemExit('Their {name} was run.')")
    service = new_service(PYTHONPATH=str(tmp_path / "theirs"))
    service.play("u", "s")
    service.finish(service.post("/exports"))
    assert "plays" in service.cli("status").stdout
    train = [Path(sys.executable).with_name("segue-train"), "--help"]
    subprocess.run(train, env=service.env, check=True, capture_output=True)
