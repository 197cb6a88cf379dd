"""Measures the verdicts of `spv-roundtrip compare` on changed shaders, and what they cost.

Each folder holds an `original` and versions of it: `bug-*` must fail, `same-*` must pass, and
`close-*` must not pass. spv-roundtrip, glslang and SPIRV-Tools must be on the PATH.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import Measured, measure

# The exit statuses that are right.
EXPECTED = {"bug": {1}, "same": {0}, "close": {1, 3}}


def compare(program: str, *words: str | Path) -> Measured:
    """Mesa's shader cache is empty."""
    with tempfile.TemporaryDirectory() as cache:
        os.environ["MESA_SHADER_CACHE_DIR"] = cache
        return measure([program, "compare", *words], range(4))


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
    parser.add_argument("--no-run", action="store_true", help="pass that on, but not to a baseline")
    parser.add_argument("--only", default="*", help="a pattern for the versions, such as `bug`")
    parser.add_argument("--baseline", help="another spv-roundtrip, to compare the CPU time with")
    parser.add_argument("--verbose", action="store_true", help="show the right verdicts too")
    arguments = parser.parse_args()

    tasks = [
        (version, seed)
        for folder in arguments.folders
        for original in sorted(folder.rglob("original.*"))
        for version in sorted(original.parent.glob(f"{arguments.only}-*{original.suffix}"))
        for seed in arguments.seeds
    ]
    right = 0
    costs: dict[str, list[tuple[float, float]]] = {}
    for version, seed in tasks:
        with tempfile.TemporaryDirectory() as folder:
            pair = [version.with_stem("original"), version]
            if arguments.optimize:
                pair = [optimize(source, folder) for source in pair]
            words: list[str | Path] = [*pair, f"--seed={seed}"]
            result = compare("spv-roundtrip", *words, *["--no-run"] * arguments.no_run)
            before = compare(arguments.baseline, *words).cpu if arguments.baseline else 0
        label = version.name.split("-")[0]
        is_right = result.status in EXPECTED[label]
        right += is_right
        costs.setdefault(label, []).append((result.cpu, before))
        if arguments.verbose or not is_right:
            name = f"{version.parent.name}/{version.name}, seed {seed}"
            ending = f"exit status {result.status} after {result.cpu:.2f} s"
            print("right" if is_right else "WRONG", f"{name}: {ending}", flush=True)

    print(f"{right} of {len(tasks)} verdicts are right")
    for label, pairs in costs.items():
        own, baseline = zip(*pairs)
        text = f"{label}: a median of {statistics.median(own):.2f} s, and at most {max(own):.2f} s"
        if arguments.baseline:
            ratio = statistics.median(baseline) / statistics.median(own)
            text += f"; the baseline's median is {ratio:.1f} times that"
        print(text)
    sys.exit(right != len(tasks) or not tasks)


if __name__ == "__main__":
    main()
