"""Reduces each pair of `original.*` and `bug-*` in some folders, and prints a table.

A reduced pair counts as the same failure if `compare` fails it with the kind and the output of the
input: once with the command in its report, and once with a search of its own.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from reduce import count_instructions, disassemble
from timing import measure


def failure_of(command: list[str]) -> tuple[str, str] | None:
    """The kind of the first failed check, and the output that differs if one does."""
    report = subprocess.run([*command, "--json", "-"], capture_output=True, check=False)
    for check in json.loads(report.stdout)["shaders"][0]["checks"].values():
        if check["status"] == "fail":
            return check["kind"], check.get("difference", {}).get("resource", "")
    return None


def size_of(shader: Path) -> int:
    """Its round trip has the same instructions."""
    mlir = subprocess.run(["spv-roundtrip", "import", shader], check=True, capture_output=True)
    with tempfile.NamedTemporaryFile(suffix=".spv") as module:
        export = ["spv-roundtrip", "export", "-", "-o", module.name]
        subprocess.run(export, input=mlir.stdout, check=True)
        return count_instructions(disassemble(Path(module.name)))


def describe(original: Path, second: Path, limit: int) -> str:
    name = f"{second.parent.name}/{second.stem}"
    failure = failure_of(["spv-roundtrip", "compare", str(original), str(second)])
    if not failure:
        return f"| {name} | does not fail |"
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        os.environ["MESA_SHADER_CACHE_DIR"] = str(folder / "cache")
        command: list[str | Path] = ["spv-roundtrip", "reduce", original, "--against", second]
        took = measure([*command, "-o", folder, "--time-limit", str(limit)], (0, 3))
        results = [folder / "reduced.spvasm", folder / "reduced-against.spvasm"]
        before = [size_of(each) for each in (original, second)]
        after = [count_instructions(each.read_text()) for each in results]
        repeat = shlex.split((folder / "report.txt").read_text().splitlines()[0])[1:]
        search = ["spv-roundtrip", "compare", *map(str, results)]
        same = ["yes" if failure_of(each) == failure else "NO" for each in (repeat, search)]
    share = max(left / whole for left, whole in zip(after, before, strict=True))
    return (
        f"| {name} | {failure[0]} | {before[0]}, {before[1]} | {after[0]}, {after[1]} "
        f"| {share:.0%} | {took.wall:.1f}{' (stopped)' if took.status else ''} | {took.cpu:.1f} "
        f"| {', '.join(same)} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--first", action="store_true", help="only the first bug of each folder")
    parser.add_argument("--time-limit", type=int, default=60)
    arguments = parser.parse_args()
    print("| Pair | Kind | Instructions | Left | Larger share | Seconds | CPU | Same failure |")
    print("|---|---|---|---|---|---|---|---|")
    for folder in arguments.folders:
        original = next(folder.glob("original.*"))
        for second in sorted(folder.glob("bug-*"))[: 1 if arguments.first else None]:
            print(describe(original, second, arguments.time_limit), flush=True)


if __name__ == "__main__":
    main()
