"""Times the whole main job on one shader, from the start of the process to its end."""

import argparse
import contextlib
import ctypes
import os
import statistics
import subprocess
import time

PR_SET_CHILD_SUBREAPER = 36


def measure(command: list[str]) -> tuple[float, float]:
    """The seconds on the clock, and those that all of its processes spent on a CPU."""
    before, start = os.times(), time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    wall = time.perf_counter() - start
    with contextlib.suppress(ChildProcessError):
        while True:
            os.wait()
    after = os.times()
    spent = [times.children_user + times.children_system for times in (before, after)]
    return wall, spent[1] - spent[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shader")
    parser.add_argument("--tool", default="build/bin/spv-roundtrip")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()
    # The runner may outlive its parent by a moment, and its time is to count too.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)

    floor = 0.0
    for name, flags in [
        ("loading the driver", ["devices"]),
        ("without running", ["--no-run", arguments.shader]),
        ("the main job", ["--strict", arguments.shader]),
    ]:
        rounds = [measure([arguments.tool, *flags]) for _ in range(arguments.rounds)]
        wall, cpu = (statistics.median(column) * 1000 for column in zip(*rounds))
        floor = floor or wall
        print(f"{name:20} {wall:5.0f} ms ({wall / floor:4.1f} x), {cpu:5.0f} ms of CPU")


if __name__ == "__main__":
    main()
