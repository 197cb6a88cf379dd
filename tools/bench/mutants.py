"""Measures how many single-instruction mutants `spv-roundtrip compare` catches.

A shader takes part if it passes when compared with itself. A mutant takes part if it is valid and
reaches an output, which is decided without running it: after `spirv-opt -O`, which inlines and
removes dead code, it must still be another program than the original. Only a failure is a catch.
spv-roundtrip, glslang and SPIRV-Tools must be on the PATH.
"""

import argparse
import csv
import random
import subprocess
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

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
STAGES = {"comp", "frag", "vert", "geom", "tesc", "tese"}


class Mutant(NamedTuple):
    kind: str
    line: int
    text: str
    declaration: str = ""


def status(*command: object) -> int:
    return subprocess.run(list(map(str, command)), capture_output=True, check=False).returncode


def mutants_of(lines: list[str], first_function: int) -> Iterator[Mutant]:
    constants = {
        words[0]: words[3:]
        for words in map(str.split, lines[:first_function])
        if words[2:3] == ["OpConstant"] and "x" not in words[4]
    }
    for number in range(first_function, len(lines)):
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
                edits.append(("a constant plus one", place, ["%mutated"], declaration))
        if opcode in ORDERED:
            edits.append(("operands exchanged", len(words) - 2, [words[-1], words[-2]], ""))
        if opcode in {"OpCompositeExtract", "OpVectorShuffle"}:
            edits.append(("another component", len(words) - 1, [str(int(words[-1]) ^ 1)], ""))
        if opcode in {"OpStore", "OpImageWrite"}:
            yield Mutant("a store removed", number, "")
        for kind, place, new, declaration in edits:
            text = " ".join(words[:place] + new + words[place + len(new) :])
            yield Mutant(kind, number, text, declaration)


def try_shader(source: Path, env: str, per_shader: int, seed: int) -> list[tuple[Mutant, str]]:
    """Each mutant that was drawn, and what became of it."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rules = ["--target-env", env, "--scalar-block-layout"]
        original, mutated, text = folder / "a.spv", folder / "b.spv", folder / "b.spvasm"

        def optimize(module: Path) -> bool:
            options = [f"--target-env={env}", "--scalar-block-layout", "--strip-debug", "-O"]
            return status("spirv-opt", *options, module, "-o", module.with_suffix(".opt")) == 0

        def compare(other: Path) -> int:
            return status("spv-roundtrip", "compare", original, other, *rules, "--timeout", 5)

        if source.suffix == ".spvasm":
            status("spirv-as", "--target-env", env, source, "-o", original)
        else:
            status("glslang", "-V", "--amb", "--aml", "--target-env", env, source, "-o", original)
        if compare(original) != 0 or not optimize(original):
            return []
        status("spirv-dis", "--raw-id", "--no-header", original, "-o", text)
        lines = [line for line in text.read_text(errors="replace").splitlines() if line.strip()]
        first = next(n for n, line in enumerate(lines) if " = OpFunction " in line)
        candidates = list(mutants_of(lines, first))
        random.Random(f"{seed} {source.name}").shuffle(candidates)

        results: list[tuple[Mutant, str]] = []
        for mutant in candidates[: 4 * per_shader]:
            if sum(fate != "dead" for _, fate in results) == per_shader:
                break
            changed = [*lines[: mutant.line], mutant.text, *lines[mutant.line + 1 :]]
            text.write_text("\n".join([*changed[:first], mutant.declaration, *changed[first:]]))
            if (
                status("spirv-as", "--target-env", env, text, "-o", mutated)
                or status("spirv-val", *rules, mutated)
                or not optimize(mutated)
            ):
                continue
            if status("spv-roundtrip", "diff", folder / "a.opt", folder / "b.opt") == 0:
                results.append((mutant, "dead"))
            else:
                fates = {0: "missed", 1: "caught"}
                results.append((mutant, fates.get(compare(mutated), "inconclusive")))
        return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a MANIFEST.tsv")
    parser.add_argument("--shaders", type=int, default=250)
    parser.add_argument("--per-shader", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    with (arguments.corpus / "MANIFEST.tsv").open(encoding="utf-8") as file:
        rows = [
            row
            for row in csv.DictReader(file, delimiter="\t")
            if STAGES & set(row["path"].split("."))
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
            fates.update([(mutant.kind, fate), ("all", fate)])
            if fate in {"missed", "inconclusive"}:
                print(f"{fate}: {row['path']}: {mutant.kind}: {mutant.text}", flush=True)
        shaders += any(fate != "dead" for _, fate in results)
        if shaders == arguments.shaders:
            break
    pool.shutdown(cancel_futures=True)

    print(f"\n{shaders} shaders; {fates['all', 'dead']} mutants reach no output")
    for kind in sorted({kind for kind, _ in fates}):
        caught, missed, other = (fates[kind, fate] for fate in ("caught", "missed", "inconclusive"))
        total = caught + missed + other
        share = caught / max(total, 1)
        print(f"{kind:20} {caught:4} of {total:4} caught ({share:.1%}), {other} inconclusive")


if __name__ == "__main__":
    main()
