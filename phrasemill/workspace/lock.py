"""One run at a time in the current workspace, be it `run`, `retrain` or plain `dvc repro`."""

import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from filelock import lock_descriptor

from phrasemill.errors import PhrasemillError
from phrasemill.workspace import layout

_LOCK = layout.STATE / "lock"
# `Process.wait` would also wait for DVC's own parent to collect its status.
_OUTLAST = """
import psutil, sys, time
dvc = psutil.Process(int(sys.argv[1]))
while dvc.is_running() and dvc.status() != psutil.STATUS_ZOMBIE:
    time.sleep(0.04)
"""


class BusyError(PhrasemillError):
    """Another process holds the workspace's lock."""


def _name(process: psutil.Process) -> str:
    """Containers that share the workspace reuse one another's process ids."""
    return f"process {process.pid} on {platform.node()}"


@contextmanager
def locked(owner: psutil.Process | None = None) -> Iterator[int]:
    """Yields the lock's descriptor. The system frees the lock when the last process that has this ends."""
    if os.name != "posix":
        cause = f"phrasemill runs workspaces on Linux only, and this is {platform.system()}"
        raise PhrasemillError(Path.cwd(), cause, "use WSL or a container; trained models load anywhere")
    _LOCK.parent.mkdir(parents=True, exist_ok=True)
    with _LOCK.open("a+", encoding="utf-8") as lock:
        if not lock_descriptor(lock.fileno(), blocking=False):
            cause = f"another run is at work here ({_LOCK.read_text(encoding='utf-8')})"
            raise BusyError(Path.cwd(), cause, "try again when it ends")
        lock.truncate(0)
        print(_name(owner or psutil.Process()), end="", file=lock, flush=True)
        yield lock.fileno()


def hold_for_dvc() -> None:
    """In a stage, see that the lock is held until the DVC process that started the stage has ended."""
    callers = psutil.Process().parents()
    try:
        with locked(callers[0]) as lock:
            subprocess.Popen(
                [sys.executable, "-P", "-c", _OUTLAST, str(callers[0].pid)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[lock],
                start_new_session=True,
            )
    except BusyError:
        if _LOCK.read_text(encoding="utf-8") not in map(_name, callers):
            raise
