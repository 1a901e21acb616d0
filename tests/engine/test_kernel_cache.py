import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import segue

KERNEL = """
from segue.engine import middle
from segue.engine.kernels import kernel

@kernel
def answer():
    return middle.VALUE
"""
RUN = "from segue.engine.outer import answer; print(answer(), sum(answer.stats.cache_hits.values()))"


@pytest.mark.parametrize("elsewhere", [False, True])
def test_a_kernel_is_compiled_again_only_after_a_file_that_it_imports_changes(tmp_path, elsewhere):
    engine = tmp_path / "segue" / "engine"
    engine.mkdir(parents=True)
    (engine.parent / "__init__.py").touch()
    for name in ("inputs.py", "kernels.py", "kernel_cache.py"):
        shutil.copy(Path(segue.__file__).parent / "engine" / name, engine)
    (engine / "outer.py").write_text(KERNEL)
    (engine / "middle.py").write_text("from segue.engine.inner import (\n    VALUE,\n)\n")
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "compiled") if elsewhere else ""}

    def answer_and_cache_hits(value):
        (engine / "inner.py").write_text(f"VALUE = {value}\n")
        return subprocess.check_output([sys.executable, "-B", "-c", RUN], cwd=tmp_path, env=env).split()

    assert [answer_and_cache_hits(value) for value in (1, 1, 2)] == [[b"1", b"0"], [b"1", b"1"], [b"2", b"0"]]


def test_a_server_leaves_compiling_to_a_child(tmp_path):
    script = """
from numba.core import event
from segue.engine.compiling import compile_kernels
from segue.engine.vectors import along

with event.install_recorder("numba:run_pass") as passes:
    compile_kernels()
print(len(passes.buffer), bool(along.stats.cache_hits))
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=env).split() == [b"0", b"True"]
