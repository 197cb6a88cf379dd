"""Measures how many single-instruction mutants `spv-roundtrip compare` catches.

A shader takes part if it passes `run` when compared with itself. A mutant takes part if it is
valid and, after `spirv-opt -O`, still another program than the original. It reaches an output
unless it only changes stores that are always overwritten or discarded, or the scope or ordering of
an atomic or a barrier. All of that is decided without running it. Only a failure of `compare` is a
catch, and a mutant that is proved to equal its original is counted apart.
spv-roundtrip, glslang and SPIRV-Tools must be on the PATH.
"""

import argparse
import csv
import json
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from dead_stores import without_dead_stores

# Each opcode or extended instruction becomes the next of its ring.
RINGS = """
    OpFAdd OpFSub, OpFMul OpFDiv, OpIAdd OpISub OpIMul, OpUDiv OpUMod, OpSDiv OpSMod,
    OpBitwiseAnd OpBitwiseOr OpBitwiseXor, OpLogicalAnd OpLogicalOr,
    OpShiftLeftLogical OpShiftRightLogical OpShiftRightArithmetic, OpIEqual OpINotEqual,
    OpSLessThan OpSGreaterThanEqual, OpSGreaterThan OpSLessThanEqual,
    OpULessThan OpUGreaterThanEqual, OpUGreaterThan OpULessThanEqual,
    OpFOrdLessThan OpFOrdGreaterThanEqual, OpFOrdGreaterThan OpFOrdLessThanEqual,
    OpFOrdEqual OpFUnordNotEqual, OpAny OpAll, OpDPdx OpDPdy, OpIsNan OpIsInf,
    OpAtomicIAdd OpAtomicISub, OpAtomicAnd OpAtomicOr OpAtomicXor, OpAtomicUMin OpAtomicUMax,
    FMin FMax, SMin SMax, UMin UMax, Sin Cos Tan, Floor Ceil, Exp Exp2, Log Log2, Sqrt InverseSqrt,
    FAbs FSign
"""
NEXT = {
    name: ring[(place + 1) % len(ring)]
    for ring in map(str.split, RINGS.split(","))
    for place, name in enumerate(ring)
}
# The last two operands of these are exchanged.
ORDERED = {"OpFSub", "OpFDiv", "OpISub", "OpSelect", "OpBranchConditional", "OpMatrixTimesMatrix"}
UNSEEN = {"(memory order)", "(overwritten)"}
FATES = ["caught", "proved", "inconclusive", "missed"]
STAGES = ["comp", "frag", "vert", "geom", "tesc", "tese"]


class Mutant(NamedTuple):
    kind: str
    line: int
    text: str
    declaration: str = ""


def status(*command: object) -> int:
    return subprocess.run(list(map(str, command)), capture_output=True, check=False).returncode


def is_ordering(words: list[str], place: int) -> bool:
    """Whether an operand is a scope or memory semantics, which are written as constants."""
    opcode, first = (words[2], 4) if words[1] == "=" else (words[0], 1)
    last = 3 if "CompareExchange" in opcode else 2
    return "Barrier" in opcode or (opcode.startswith("OpAtomic") and 0 < place - first <= last)


def mutants_of(lines: list[str], code: int) -> Iterator[Mutant]:
    constants = {
        words[0]: words[3:]
        for words in map(str.split, lines[:code])
        if words[2:3] == ["OpConstant"] and "x" not in words[4]
    }
    for number in range(code, len(lines)):
        words = lines[number].split()
        opcode = words[2] if words[1:2] == ["="] else words[0]
        edits: list[tuple[str, int, list[str], str]] = []
        for place, word in enumerate(words):
            if word in NEXT:
                edits.append(("another operation", place, [NEXT[word]], ""))
            if word in constants:
                kind, value = constants[word]
                larger = int(value) + 1 if value.lstrip("-").isdigit() else float(value) + 1
                declaration = f"%mutated = OpConstant {kind} {larger}"
                name = "(memory order)" if is_ordering(words, place) else "a constant plus one"
                edits.append((name, place, ["%mutated"], declaration))
        if opcode in ORDERED:
            edits.append(("operands exchanged", len(words) - 2, [words[-1], words[-2]], ""))
        if opcode in {"OpCompositeExtract", "OpVectorShuffle"}:
            edits.append(("another component", len(words) - 1, [str(int(words[-1]) ^ 1)], ""))
        if opcode in {"OpStore", "OpImageWrite"}:
            yield Mutant("a store removed", number, "")
        for kind, place, new, declaration in edits:
            text = " ".join(words[:place] + new + words[place + len(new) :])
            yield Mutant(kind, number, text, declaration)


def build(source: Path, env: str, module: Path) -> None:
    if source.suffix == ".spvasm":
        status("spirv-as", "--target-env", env, source, "-o", module)
    else:
        status("glslang", "-V", "--amb", "--aml", "--target-env", env, source, "-o", module)


def disassemble(module: Path) -> list[str]:
    command = ["spirv-dis", "--raw-id", "--no-header", str(module)]
    text = subprocess.run(command, capture_output=True, check=False).stdout.decode(errors="replace")
    return [line for line in text.splitlines() if line.strip()]


def first_function(lines: list[str]) -> int:
    return next((n for n, line in enumerate(lines) if " = OpFunction " in line), len(lines))


def write_mutant(lines: list[str], mutant: Mutant, env: str, module: Path) -> bool:
    """Whether the mutant is valid."""
    changed = [*lines[: mutant.line], mutant.text, *lines[mutant.line + 1 :]]
    changed.insert(first_function(lines), mutant.declaration)
    text = module.with_suffix(".txt")
    text.write_text("\n".join(changed))
    return not (
        status("spirv-as", "--target-env", env, text, "-o", module)
        or status("spirv-val", "--target-env", env, "--scalar-block-layout", module)
    )


def try_shader(source: Path, env: str, per_shader: int, seed: int) -> list[tuple[Mutant, str]]:
    """Each mutant that was drawn, and what became of it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = ["--target-env", env, "--scalar-block-layout"]
        original, mutated, text = folder / "a.spv", folder / "b.spv", folder / "b.spvasm"

        def optimize(module: Path, result: Path) -> bool:
            options = [f"--target-env={env}", "--scalar-block-layout", "--strip-debug", "-O"]
            return status("spirv-opt", *options, module, "-o", result) == 0

        def simplify(module: Path) -> bool:
            """Writes the module as `.opt`, and without its dead stores as `.live`."""
            optimized, live = module.with_suffix(".opt"), module.with_suffix(".live")
            if not optimize(module, optimized):
                return False
            text.write_text("\n".join(without_dead_stores(disassemble(optimized))))
            assembled = status("spirv-as", "--target-env", env, text, "-o", live) == 0
            return assembled and optimize(live, live)

        def is_same(suffix: str) -> bool:
            pair = (module.with_suffix(suffix) for module in (original, mutated))
            return status("spv-roundtrip", "diff", *pair) == 0

        def compare(other: Path, *options: object) -> int:
            limit = ["--timeout", 10]
            return status("spv-roundtrip", "compare", original, other, *rules, *limit, *options)

        def fate_of(other: Path) -> str:
            report = folder / "report.json"
            ending = compare(other, "--json", report)
            if ending != 0:
                return "caught" if ending == 1 else "inconclusive"
            checks = json.loads(report.read_text())["shaders"][0]["checks"]
            return "proved" if checks["proof"]["status"] == "pass" else "missed"

        build(source, env, original)
        if compare(original, "--require", "run") != 0 or not simplify(original):
            return []
        lines = disassemble(original)
        candidates = list(mutants_of(lines, first_function(lines)))
        random.Random(f"{seed} {source.name}").shuffle(candidates)

        results: list[tuple[Mutant, str]] = []
        for mutant in candidates[: 4 * per_shader]:
            if sum(fate != "dead" for _, fate in results) == per_shader:
                break
            if not write_mutant(lines, mutant, env, mutated) or not simplify(mutated):
                continue
            if is_same(".opt"):
                results.append((mutant, "dead"))
                continue
            kind = "(overwritten)" if is_same(".live") else mutant.kind
            results.append((mutant._replace(kind=kind), fate_of(mutated)))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a MANIFEST.tsv")
    parser.add_argument("--shaders", type=int, default=210)
    parser.add_argument("--stages", nargs="+", default=STAGES, help="by their file suffixes")
    parser.add_argument("--per-shader", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    with (arguments.corpus / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if set(arguments.stages) & set(row["path"].split("."))
        ]
    random.Random(arguments.seed).shuffle(rows)

    def measure(row: dict[str, str]) -> list[tuple[Mutant, str]]:
        source = arguments.corpus / row["path"]
        return try_shader(source, row["target_env"], arguments.per_shader, arguments.seed)

    shaders = 0
    fates: Counter[tuple[str, str]] = Counter()
    pool = ThreadPoolExecutor(arguments.jobs)
    for row, results in zip(rows, pool.map(measure, rows)):
        for mutant, fate in results:
            fates.update([(mutant.kind, fate), ("ALL", fate)])
            if mutant.kind not in UNSEEN:
                fates["REACHING AN OUTPUT", fate] += 1
            if fate in {"missed", "inconclusive"}:
                place = f"{row['path']}, line {mutant.line + 1} of its assembly"
                print(f"{fate}: {place}: {mutant.kind}: {mutant.text}", flush=True)
        shaders += any(fate != "dead" and mutant.kind not in UNSEEN for mutant, fate in results)
        if shaders == arguments.shaders:
            break
    pool.shutdown(cancel_futures=True)

    print(f"\n{shaders} shaders; spirv-opt removes {fates['ALL', 'dead']} further mutants")
    for kind in sorted({kind for kind, _ in fates}):
        counts = {fate: fates[kind, fate] for fate in FATES}
        total = sum(counts.values())
        share = (counts["caught"] + counts["proved"]) / max(total, 1)
        listed = ", ".join(f"{count} {fate}" for fate, count in counts.items())
        print(f"{kind:20} {total:4}: {listed}; {share:.1%} caught or proved")


if __name__ == "__main__":
    main()
