"""Child processes that are restarted when they die and never outlive their parent."""

import logging
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress

log = logging.getLogger(__name__)

GRACE_S = 8
RESTART_PAUSE_S = 1


class Child:
    """`python -m module arguments`, where the module calls `follow_parent` once its imports are done."""

    def __init__(
        self, module: str, *arguments: str, env: Mapping[str, str] | None = None, files: Sequence[int] = ()
    ) -> None:
        # -P keeps the working directory, where the user may have modules of their own, off the path.
        self._command = [sys.executable, "-P", "-m", module, *arguments]
        self._module, self.env, self._files = module, dict(env or {}), files
        self._released = False
        self.previous: subprocess.Popen[bytes] | None = None
        self._start()

    def release(self) -> None:
        """Let it go on past `follow_parent`. Until then it can load while the parent gets things ready."""
        self._released = True
        with suppress(BrokenPipeError):
            os.write(self._lifeline, b"!")

    def run(self) -> None:
        """For a child that ends by itself: release it, and wait."""
        self.release()
        self.process.wait()
        os.close(self._lifeline)

    def _start(self) -> None:
        self._started_at = time.monotonic()
        listening_end, self._lifeline = os.pipe()
        # In a group of its own, so that Ctrl-C reaches only the parent, which stops its children in order.
        self.process = subprocess.Popen(
            self._command,
            stdin=listening_end,
            stdout=subprocess.DEVNULL,
            env={**os.environ, **self.env},
            pass_fds=self._files,
            process_group=0,
        )
        os.close(listening_end)
        if self._released:
            self.release()

    def keep_alive(self) -> None:
        if self.process.poll() is not None and time.monotonic() - self._started_at > RESTART_PAUSE_S:
            log.warning("%s ended with status %d; starting it again", self._module, self.process.returncode)
            self.start_again()

    def start_again(self) -> None:
        os.close(self._lifeline)
        self.previous = self.process
        self._start()


def stop_all(children: Iterable[Child], grace_s: float = GRACE_S) -> None:
    processes = [child.process for child in children]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + grace_s
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()


def stop_signal() -> threading.Event:
    """An event that Ctrl-C, SIGTERM or a closed terminal sets."""
    asked = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number != signal.SIGHUP:  # Respect `nohup`.
            signal.signal(number, lambda *_: threading.Thread(target=asked.set).start())
    return asked


def follow_parent() -> None:
    """Wait for the parent's word, then stop when it does: standard input closes however it dies."""
    if not os.read(0, 1):
        sys.exit()

    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_S)
        os.kill(os.getpid(), signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()
