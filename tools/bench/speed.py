"""Measures the translator beside upstream's and SPIRV-Tools, and how it scales. Prints Markdown.

`tools/dev bench` builds what this needs, and runs it with the right programs on the PATH.
"""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
# The smaller size of each shape. Ten times that is within SPIR-V's limits.
SIZES = {
    "sequence": 1000,
    "nest": 100,
    "loops": 300,
    "deep-exit": 100,
    "switch": 1000,
    "functions": 1000,
    "straight": 10000,
    "constants": 1000,
    "structs": 25,
}
# The same for the shaders of grow.py. `doubling` is as large as 2 to that power once it is inlined.
GROWN = {"ifs": 300, "functions": 300, "doubling": 3, "barriers": 100, "table": 3000, "entries": 30}
# Whole processes are timed on every so-manyth module of the corpus that upstream accepts.
SAMPLE = 20
# A program that has had this many seconds on a module is not run again.
ENOUGH_SECONDS = 12


class Cost(NamedTuple):
    seconds: float
    heap: int


Costs = dict[Path, dict[str, Cost]]


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_head(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.{0 if seconds >= 0.1 else 1 if seconds >= 0.001 else 2}f} ms"


def make_shape(work: Path, shape: str, size: int) -> Path:
    path = work / f"{shape} {size}.spv"
    scale = ROOT / "test/Inputs/scale.py"
    if not path.exists() or path.stat().st_mtime < scale.stat().st_mtime:
        text = subprocess.check_output([sys.executable, scale, shape, str(size)])
        assemble = ["spirv-as", "--target-env", "vulkan1.1", "-", "-o", str(path)]
        subprocess.run(assemble, input=text, check=True)
    return path


def make_grown(work: Path, shape: str, size: int) -> Path:
    path = work / f"grown {shape} {size}.spv"
    text = subprocess.check_output([sys.executable, ROOT / "test/Inputs/grow.py", shape, str(size)])
    is_glsl = text.startswith(b"#version")
    compiler = ["glslang", "--quiet", "--stdin", "-S", "comp"] if is_glsl else ["spirv-as", "-"]
    command = [*compiler, "--target-env", "vulkan1.1", "-o", str(path)]
    subprocess.run(command, input=text, check=True)
    return path


def find_sets(work: Path, given: Path | None) -> dict[str, list[Path]]:
    """The sets of binaries that corpora.py makes of the public shaders."""
    folder, shared = given or work / "sets", ROOT.parent / "shared"
    if not given and not folder.exists():
        if not (shared / "corpus").exists():
            print(f"note: the corpus is left out, since {shared} is absent", file=sys.stderr)
            return {}
        partial = work / "sets.partial"
        corpora = ROOT / "test/Inputs/corpora.py"
        subprocess.run([sys.executable, corpora, shared, partial], check=True, stdout=sys.stderr)
        partial.rename(folder)
    return {each.name: sorted(each.rglob("*.spv")) for each in sorted(folder.iterdir())}


def measure(rounds: int, jobs: str, modules: Iterable[Path]) -> Costs:
    command = ["spv-roundtrip-bench", str(rounds), jobs, *map(str, modules)]
    costs: Costs = {}
    for line in subprocess.check_output(command, text=True).splitlines():
        path, job, seconds, heap = line.split("\t")
        costs.setdefault(Path(path), {})[job] = Cost(float(seconds), int(heap))
    return costs


def print_contest(name: str, modules: list[dict[str, Cost]]) -> None:
    """Compares the sums of the times, each over the modules that both sides accept."""
    cells = []
    for peer in ("upstream", "tools"):
        both = [costs for costs in modules if peer in costs]
        ours, theirs = (sum(costs[job].seconds for costs in both) for job in ("ours", peer))
        share = f" ({len(both):,} modules)" if len(both) < len(modules) else ""
        cells.append(f"{theirs / ours:.2f}{share}" if both else "refuses")
    print_row(name, milliseconds(sum(costs["ours"].seconds for costs in modules)), *cells)


def in_memory(rounds: int, sets: dict[str, list[Path]], pairs: list[list[Path]]) -> None:
    print_head("In memory", "Input", "Ours", "Upstream / ours", "SPIRV-Tools / ours")
    for name, modules in sets.items():
        costs = measure(min(rounds, 3), "ours,upstream,tools", modules)
        print_contest(f"{name}, {len(modules):,} modules", list(costs.values()))
    for pair in pairs:
        for path, each in measure(rounds, "ours,upstream,tools", pair).items():
            print_contest(f"`{path.stem}`", [each])


def scaling(rounds: int, pairs: list[list[Path]]) -> None:
    jobs = {"ours": "Translator", "diff": "`diff`", "cfg": "`cfg`", "text": "Through text"}
    jobs["tools"] = "SPIRV-Tools"
    print_head("Ten times the input: time, memory", "Shape", *jobs.values())
    for small, large in pairs:
        costs = measure(rounds, ",".join(jobs), [small, large])
        ratios = (zip(costs[large][job], costs[small][job]) for job in jobs)
        print_row(f"`{small.stem}`", *(", ".join(f"{a / b:.1f}" for a, b in r) for r in ratios))


def proofs(rounds: int, sets: dict[str, list[Path]], pairs: list[list[Path]]) -> None:
    plain = sets.get("plain", [])
    # On the others the optimizer crashes, or writes an invalid module.
    names = {module.name for module in sets.get("optimized", [])}
    optimizable = [module for module in plain if module.name in names]
    rows = [("Through MLIR", "", plain), ("`spirv-opt -O`", "-O", optimizable)]
    print_head("Proofs", "Second version", "Median proof", "Median spirv-val", "spirv-val / proof")
    for name, suffix, corpus in rows if plain else []:
        jobs = [f"proof{suffix}", f"val{suffix}"]
        costs = measure(min(rounds, 3), ",".join(jobs), corpus).values()
        both = [each for each in costs if all(job in each for job in jobs)]
        ours, theirs = (statistics.median(each[job].seconds for each in both) for job in jobs)
        label = f"{name}, {len(both):,} modules"
        print_row(label, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}")
    print_head("Proofs of ten times the input", "Shape", "Small", "Large", "Ratio")
    for pair in pairs:
        small, large = (each["proof"].seconds for each in measure(rounds, "proof", pair).values())
        cells = (milliseconds(small), milliseconds(large), f"{large / small:.1f}")
        print_row(f"`{pair[0].stem}`", *cells)


def cpu_seconds(commands: list[list[str]]) -> float | None:
    """The time that the commands take together, or nothing if one fails."""
    total = 0.0
    for command in commands:
        with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            return None
        total += usage.ru_utime + usage.ru_stime
    return total


def race(rounds: int, module: Path, work: Path) -> tuple[float, float] | None:
    """Our median time and upstream's for the two processes, unless upstream refuses the module."""
    text, binary = str(work / "module.mlir"), str(work / "module.spv")
    translate = ["mlir-translate", "--no-implicit-module"]
    upstream = [
        [*translate, "--deserialize-spirv", str(module), "-o", text],
        [*translate, "--serialize-spirv", text, "-o", binary],
    ]
    ours = [
        ["spv-roundtrip", "import", "--no-validate", str(module), "-o", text],
        ["spv-roundtrip", "export", "--no-validate", text, "-o", binary],
    ]
    our_times: list[float] = []
    their_times: list[float] = []
    while len(our_times) < rounds and sum(their_times) < ENOUGH_SECONDS:
        if (theirs := cpu_seconds(upstream)) is None:
            return None
        if (seconds := cpu_seconds(ours)) is None:
            sys.exit(f"{module}: the round trip failed")
        our_times.append(seconds)
        their_times.append(theirs)
    return statistics.median(our_times), statistics.median(their_times)


def processes(rounds: int, corpus: list[Path], pairs: list[list[Path]], work: Path) -> None:
    print_head("As processes", "Input", "Ours", "Upstream", "Upstream / ours")
    sample = list(measure(0, "upstream", corpus))[::SAMPLE] if corpus else []
    groups = {f"`{path.stem}`": [path] for pair in pairs for path in pair}
    for name, modules in {"plain, mean of {}": sample, **groups}.items():
        times = [each for module in modules if (each := race(min(rounds, 5), module, work))]
        if times:
            ours, theirs = (sum(column) / len(times) for column in zip(*times))
            label = name.format(len(times))
            print_row(label, milliseconds(ours), milliseconds(theirs), f"{theirs / ours:.1f}")


def main() -> None:
    parts = ["memory", "processes", "scaling", "proofs"]
    parser = argparse.ArgumentParser(prog="tools/dev bench", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    parser.add_argument("--shapes", nargs="*", choices=SIZES, default=list(SIZES))
    parser.add_argument("--sets", type=Path, help="the output of corpora.py (default: make it)")
    parser.add_argument("--no-corpus", action="store_true", help="measure only the shapes")
    parser.add_argument("--times", type=int, default=1, help="multiply the sizes of the shapes")
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--work", type=Path, default=ROOT / "build/bench")
    arguments = parser.parse_args()
    work, rounds = arguments.work, arguments.rounds
    work.mkdir(parents=True, exist_ok=True)

    sets = {} if arguments.no_corpus else find_sets(work, arguments.sets)
    factors = (arguments.times, 10 * arguments.times)
    pairs = [[make_shape(work, s, SIZES[s] * k) for k in factors] for s in arguments.shapes]
    if "memory" in arguments.parts:
        in_memory(rounds, sets, pairs)
    if "processes" in arguments.parts:
        processes(rounds, sets.get("plain", []), pairs, work)
    if "scaling" in arguments.parts:
        scaling(rounds, pairs)
    if "proofs" in arguments.parts:
        grown = [[make_grown(work, s, size * k) for k in factors] for s, size in GROWN.items()]
        proofs(rounds, sets, pairs + grown)


if __name__ == "__main__":
    main()
