#!/usr/bin/env python3
"""Measures the CPU time and the memory that checking a corpus takes, with one worker.

The programs under comparison take turns, so that all meet the same load on the machine.
"""

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

from timing import measure

TOOL = Path(__file__).resolve().parents[2] / "build/bin/spv-roundtrip"
COMMON = ["--scalar-block-layout", "-j", "1"]
STATIC = [*COMMON, "--no-run", "--no-glsl"]
ROUNDS = 15
# The two releases take turns after so many shaders.
TURN = 60

Command = list[str | Path]


def compile_all(shaders: Path, scratch: Path) -> list[Path]:
    """The shaders as binaries, the largest first."""
    command: Command = [TOOL, *STATIC, shaders, "--keep", scratch / "kept"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return sorted(scratch.glob("kept/**/input.spv"), key=lambda each: (-each.stat().st_size, each))


def make_folder(folder: Path, binaries: list[Path], count: int) -> Path:
    """Repeats the binaries to make up the count, in a mixed order."""
    folder.mkdir()
    for i in range(count):
        os.link(binaries[i * 7919 % len(binaries)], folder / f"{i}.spv")
    return folder


def static(shaders: Path, baseline: Path | None, scratch: Path) -> None:
    binaries = compile_all(shaders, scratch)
    for name, chosen in {"all": binaries, "largest-tenth": binaries[: len(binaries) // 10]}.items():
        folder = make_folder(scratch / name, chosen, len(chosen))
        commands: dict[str, Command] = {
            "spirv-val": ["spirv-val", "--scalar-block-layout", folder],
            "this build": [TOOL, *STATIC, folder],
        }
        if baseline:
            commands["baseline"] = [baseline, *STATIC, folder]
        rounds = [[measure(each).cpu for each in commands.values()] for _ in range(ROUNDS)]
        for at, program in enumerate(commands):
            seconds = statistics.median(times[at] for times in rounds)
            ratio = statistics.median(times[at] / times[0] for times in rounds)
            print(f"{name}, {len(chosen)} binaries, {program}: {seconds:.2f} s, ratio {ratio:.1f}")


def peak_mib(pid: int) -> float:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    except (OSError, IndexError):
        return 0


def children(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return [int(child) for child in found.stdout.split()]


def memory(shaders: Path, scratch: Path) -> None:
    binaries = compile_all(shaders, scratch)
    for count in (1000, 10000, 100000):
        command: Command = [TOOL, *STATIC, make_folder(scratch / str(count), binaries, count)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            workers: list[int] = []
            peaks = [0.0, 0.0]
            while process.poll() is None:
                time.sleep(0.05)
                workers = workers or children(process.pid)
                for i, pid in enumerate([process.pid, *workers]):
                    peaks[i] = max(peaks[i], peak_mib(pid))
        print(
            f"{count} binaries, exit status {process.returncode}: "
            f"peak memory {peaks[0]:.1f} MiB, and {peaks[1]:.1f} MiB in the worker"
        )


def run(report: Path, baseline: Path, scratch: Path) -> None:
    shaders = json.loads(report.read_bytes())["shaders"]
    paths = [each["path"] for each in shaders if each["checks"]["run"]["status"] == "pass"]
    seconds = defaultdict[str, float](float)
    for first in range(0, len(paths), TURN):
        for side, program in {"baseline": baseline, "this build": TOOL}.items():
            os.environ["MESA_SHADER_CACHE_DIR"] = str(scratch / side)
            command: Command = [program, *COMMON, *paths[first : first + TURN]]
            seconds[side] += measure(command, statuses=(0, 1, 3)).cpu
    for side, total in seconds.items():
        print(f"{len(paths)} shaders, {side}: {total:.1f} s, {total / seconds['baseline']:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    static_part = parts.add_parser("static", help="--no-run --no-glsl, beside spirv-val")
    memory_part = parts.add_parser("memory", help="the same on up to 100,000 binaries")
    run_part = parts.add_parser("run", help="every check, with an empty shader cache")
    for part in (static_part, memory_part):
        part.add_argument("shaders", type=Path, help="a folder")
    run_part.add_argument("report", type=Path, help="a JSON report; those that pass run are taken")
    for part in (static_part, run_part):
        part.add_argument(
            "--baseline", type=Path, required=part is run_part, help="another spv-roundtrip"
        )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if arguments.part == "static":
            static(arguments.shaders, arguments.baseline, Path(name))
        elif arguments.part == "memory":
            memory(arguments.shaders, Path(name))
        else:
            run(arguments.report, arguments.baseline, Path(name))


if __name__ == "__main__":
    main()
