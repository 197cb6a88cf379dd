"""Measures the verdicts of `spv-roundtrip compare` on changed shaders, and what they cost.

Each folder holds an `original` and versions of it: `bug-*` must fail, `same-*` must pass, and
`close-*` must not pass. spv-roundtrip, glslang and SPIRV-Tools must be on the PATH.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

# The exit statuses that are right.
EXPECTED = {"bug": {1}, "same": {0}, "close": {1, 3}}


class Run(NamedTuple):
    status: int
    seconds: float
    output: str


def run(*command: object) -> Run:
    """The seconds are the CPU time of the program and of its children."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    return Run(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, output)


def optimize(source: Path, folder: str) -> Path:
    module = Path(folder) / f"{source.name}.spv"
    compiling = ["glslang", "--quiet", "-V", "--target-env", "vulkan1.1"]
    subprocess.run([*compiling, source, "-o", module], check=True)
    subprocess.run(["spirv-opt", "-O", module, "-o", module], check=True)
    return module


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="searched for `original` files")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1])
    parser.add_argument("--optimize", action="store_true", help="`spirv-opt -O` on both sides")
    parser.add_argument("--baseline", help="another spv-roundtrip, to compare the CPU time with")
    parser.add_argument("--verbose", action="store_true", help="show the right verdicts too")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    def measure(version: Path, seed: int) -> tuple[bool, Run, float]:
        with tempfile.TemporaryDirectory() as folder:
            pair = [version.with_stem("original"), version]
            if arguments.optimize:
                pair = [optimize(source, folder) for source in pair]
            words = ["compare", *pair, "--seed", seed]
            result = run("spv-roundtrip", *words)
            before = run(arguments.baseline, *words).seconds if arguments.baseline else 0
        return result.status in EXPECTED[version.name.split("-")[0]], result, before

    tasks = [
        (version, seed)
        for folder in arguments.folders
        for original in sorted(folder.rglob("original.*"))
        for version in sorted(original.parent.glob(f"*-*{original.suffix}"))
        for seed in arguments.seeds
    ]
    results = ThreadPoolExecutor(arguments.jobs).map(lambda task: measure(*task), tasks)
    right = 0
    costs = []
    for (version, seed), (is_right, result, before) in zip(tasks, results):
        right += is_right
        name = f"{version.parent.name}/{version.name}, seed {seed}"
        cost = f"{result.seconds:.1f} s"
        if before:
            cost += f", {result.seconds / before:.1f} times the baseline"
            costs.append((result.seconds / before, result.seconds, name))
        if arguments.verbose or not is_right:
            verdict = result.output.splitlines()[1:2]
            print("right" if is_right else "WRONG", f"{name}: {cost}:", *verdict, flush=True)

    print(f"{right} of {len(tasks)} verdicts are right")
    for ratio, seconds, name in sorted(costs)[-3:]:
        print(f"{ratio:.1f} times the baseline's CPU time ({seconds:.1f} s): {name}")
    sys.exit(right != len(tasks) or not tasks)


if __name__ == "__main__":
    main()
