"""Usage: disturb.py worker|parent SIGNAL COMMAND...

Starts the command, which must use one worker, waits until that worker is stuck in a shader, and
signals it or the command. A worker is killed three times over.
Exits with the command's status once the worker is gone too.
"""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path


def stat(pid: int) -> list[str]:
    """The fields of /proc/PID/stat from the state on, or none if the process is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return []


def stuck_worker(parent: subprocess.Popen[str], killed: int | None) -> int:
    worker = None
    while worker in (None, killed):
        pids = [int(path.name) for path in Path("/proc").glob("[0-9]*")]
        worker = next((pid for pid in pids if stat(pid)[1:2] == [str(parent.pid)]), None)
    user_ticks = int(stat(worker)[11])
    while int(stat(worker)[11]) < user_ticks + 10:
        time.sleep(0.02)
    return worker


def main() -> int:
    target, name, *command = sys.argv[1:]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as parent:
        assert parent.stdout is not None
        print(parent.stdout.readline(), end="")  # The shader before the endless one is done.
        worker = None
        for _ in range(3 if (target, name) == ("worker", "SIGKILL") else 1):
            worker = stuck_worker(parent, worker)
            os.kill(worker if target == "worker" else parent.pid, signal.Signals[name])
        print(parent.communicate(timeout=120)[0], end="")
    deadline = time.monotonic() + 60
    while stat(worker)[:1] not in ([], ["Z"]):
        assert time.monotonic() < deadline, "the worker is still running"
        time.sleep(0.02)
    return parent.returncode if parent.returncode >= 0 else 128 - parent.returncode


sys.exit(main())
