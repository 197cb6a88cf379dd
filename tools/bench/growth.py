"""Shows how CPU time and peak memory grow with the input, and what some large inputs cost.

Ten times the input may cost at most 15 times as much. The runner, which holds the driver and its
compiler, is counted apart. Its time depends on the driver's shader cache.
"""

import argparse
import array
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from timing import Usage, measure_usage

GROW = Path(__file__).resolve().parents[2] / "test/Inputs/grow.py"
# `doubling` is left out, since its work is exponential in its size.
SIZES = {"ifs": 200, "functions": 200, "barriers": 100, "table": 3000, "entries": 20}
STATUSES = {0: "pass", 1: "fail", 2: "error", 3: "inconclusive"}

SQUARE = """#version 450
layout(local_size_x = {x}, local_size_y = {y}) in;
layout(binding = 0) readonly buffer S {{ float source[]; }};
layout(binding = 1) writeonly buffer O {{ float result[]; }};
layout(push_constant) uniform P {{ uint width; }} p;
void main() {{
  uvec2 at = gl_GlobalInvocationID.xy;
  if (at.y >= p.width) return;
  result[at.x * p.width + at.y] = -source[at.x * p.width + at.y];
}}
"""

MAP = """#version 450
layout(local_size_x = 512) in;
layout(binding = 0) readonly buffer Source {{ uint source[]; }};
layout(binding = 1) writeonly buffer Result {{ uint result[]; }};
void main() {{
  uint i = gl_GlobalInvocationID.x, v = source[i];
  result[i] = {result};
}}
"""

Arguments = list[str | Path]


def write(path: Path, text: str) -> Path:
    path.write_text(text)
    return path


def binary_of(source: Path) -> Path:
    program = ["spirv-as"] if source.suffix == ".spvasm" else ["glslang", "--quiet", "-V"]
    binary = source.with_suffix(".spv")
    subprocess.run([*program, "--target-env", "vulkan1.1", source, "-o", binary], check=True)
    return binary


def grown(work: Path, shape: str, size: int) -> Path:
    text = subprocess.run(
        [sys.executable, GROW, shape, str(size)], check=True, capture_output=True, text=True
    ).stdout
    return write(work / f"{shape}{size}.{'spvasm' if shape == 'entries' else 'comp'}", text)


def optimized(source: Path) -> Path:
    result = source.with_suffix(".opt.spv")
    if not result.exists():
        subprocess.run(["spirv-opt", "-O", binary_of(source), "-o", result], check=True)
    return result


def mutant(source: Path) -> Path:
    """With one constant changed. That of `barriers` passes, since both versions end with zeros."""
    text = source.read_text()
    if source.suffix == ".spvasm":
        text = text.replace("OpConstant %u 9\n", "OpConstant %u 99999\n")
    else:
        text = re.sub(r"(\+ |\^ |  )(7|1401181143)u", r"\g<1>5u", text, count=1)
    return binary_of(write(source.with_stem(source.stem + "-mutant"), text))


JOBS: dict[str, Callable[[Path], Arguments]] = {
    "trip": lambda source: [binary_of(source)],
    "no-run": lambda source: ["--no-run", binary_of(source)],
    "itself": lambda source: ["compare", binary_of(source), binary_of(source)],
    "optimized": lambda source: ["compare", binary_of(source), optimized(source)],
    "mutant": lambda source: ["compare", binary_of(source), mutant(source)],
}


def array_job(work: Path, megabytes: int, result: str) -> Arguments:
    count = megabytes * 250_000 // 512 * 512
    header = f"{{'descr': '<u4', 'fortran_order': False, 'shape': ({count},), }}".ljust(117) + "\n"
    data = work / f"array{megabytes}.npy"
    data.write_bytes(
        b"\x93NUMPY\x01\x00\x76\x00" + header.encode() + array.array("I", range(count)).tobytes()
    )
    first = write(work / "first.comp", MAP.format(result="v * 3u + 1u"))
    return [
        "compare",
        first,
        write(work / "second.comp", MAP.format(result=result)),
        "--buffer",
        f"Source={data}",
    ]


def swapped_job(work: Path) -> Arguments:
    wide, tall = SQUARE.format(x=512, y=1), SQUARE.format(x=1, y=512)
    return ["compare", write(work / "wide.comp", wide), write(work / "tall.comp", tall)]


CASES: dict[str, Callable[[Path], Arguments]] = {
    "100 entry points": lambda work: [grown(work, "entries", 100)],
    "200 entry points": lambda work: [grown(work, "entries", 200)],
    "2,000 selections": lambda work: ["--no-run", grown(work, "ifs", 2000)],
    "100 MB, equal": lambda work: array_job(work, 100, "v + v + v + 1u"),
    "10 MB, one wrong word": lambda work: array_job(work, 10, "v * 3u + uint(i != 2000000u)"),
    "512x1 against 1x512": swapped_job,
}


def describe(usage: Usage) -> str:
    status = STATUSES.get(usage.status, str(usage.status))
    runner = f"(runner {usage.runner_cpu:5.1f} s)"
    return f"{status:12} {usage.cpu:6.2f} s {usage.peak / 1e6:5.0f} MB {runner}"


def ratios(usage: Usage, other: Usage) -> str:
    return f"time {usage.cpu / other.cpu:5.2f} x, memory {usage.peak / other.peak:5.2f} x"


def rows(work: Path, tool: str, baseline: str | None, only: str) -> Iterator[str]:
    for shape, size in SIZES.items():
        for job, arguments in JOBS.items():
            if re.search(only, name := f"{shape} {size} to {10 * size}, {job}"):
                small, large = (
                    measure_usage([tool, *arguments(grown(work, shape, n))])
                    for n in (size, 10 * size)
                )
                yield f"{name:34} {describe(large)}  10N / N: {ratios(large, small)}"
    for name, case in CASES.items():
        if re.search(only, name):
            command = case(work)
            usage = measure_usage([tool, *command])
            yield f"{name:34} {describe(usage)}"
            if baseline:
                before = measure_usage([baseline, *command])
                yield f"{'  baseline':34} {describe(before)}  ours / it: {ratios(usage, before)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tool", default="build/bin/spv-roundtrip")
    parser.add_argument("--baseline", help="another build, to run the large inputs with too")
    parser.add_argument("--only", default="", help="a regular expression for the names of the rows")
    parser.add_argument("--work", type=Path, help="a folder in which to keep the inputs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        work = arguments.work or Path(temporary)
        work.mkdir(exist_ok=True)
        for row in rows(work, arguments.tool, arguments.baseline, arguments.only):
            print(row, flush=True)


if __name__ == "__main__":
    main()
