"""Times a command together with all processes that it starts."""

import contextlib
import ctypes
import os
import re
import resource
import subprocess
import time
from collections.abc import Container, Iterator, Sequence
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


class Usage(NamedTuple):
    """`cpu`, in seconds, and `peak`, the bytes of the largest process, leave out the runner."""

    status: int
    cpu: float
    peak: int
    runner_cpu: float


def descendants(process: int) -> Iterator[int]:
    with contextlib.suppress(OSError):
        for children in Path(f"/proc/{process}/task").glob("*/children"):
            for child in map(int, children.read_text().split()):
                yield child
                yield from descendants(child)


def measure_usage(command: Sequence[str | Path]) -> Usage:
    """Samples the processes, since the kernel adds a child's usage to its parent's."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    before, peak = cpu_of_children(), 1
    runner_ticks: dict[int, int] = {}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as main:
        while main.poll() is None:
            for process in descendants(os.getpid()):
                folder = Path(f"/proc/{process}")
                with contextlib.suppress(OSError):
                    if (folder / "exe").readlink().name == "spv-roundtrip-runner":
                        fields = (folder / "stat").read_text().rpartition(")")[2].split()
                        user, system = fields[11:13]
                        runner_ticks[process] = int(user) + int(system)
                    elif match := re.search(r"VmHWM:\s*(\d+)", (folder / "status").read_text()):
                        peak = max(peak, 1024 * int(match[1]))
            time.sleep(0.01)
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    runner_cpu = sum(runner_ticks.values()) / os.sysconf("SC_CLK_TCK")
    return Usage(main.returncode, cpu_of_children() - before - runner_cpu, peak, runner_cpu)
