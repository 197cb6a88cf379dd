"""Times a command together with all processes that it starts."""

import contextlib
import ctypes
import os
import resource
import subprocess
import time
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

PR_SET_CHILD_SUBREAPER = 36


class Measured(NamedTuple):
    """The times are in seconds."""

    status: int
    wall: float
    cpu: float


def cpu_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[str | Path], statuses: Container[int] = (0,)) -> Measured:
    # The runner outlives its parent by a moment, and its time is to count too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    before, start = cpu_of_children(), time.perf_counter()
    status = subprocess.run(command, check=False, stdout=subprocess.DEVNULL).returncode
    wall = time.perf_counter() - start
    if status not in statuses:
        raise SystemExit(f"{command[0]} ended with status {status}")
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    return Measured(status, wall, cpu_of_children() - before)
