#!/usr/bin/python3
"""Runs the compute, task and mesh shaders of a corpus on the simulator and on the Vulkan device.

It counts those that the simulator runs, compares the outputs of each launch in which it finds no
fault, and lists the faults. The device should have subgroups of 8, as lavapipe has.
"""

import argparse
import csv
import re
import subprocess
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TOOL = Path(__file__).resolve().parents[2] / "build/bin/spv-roundtrip"
STAGES = {"GLCompute": "comp", "Task": "task", "Mesh": "mesh"}
# Launches of one invocation, on which a shader with a race can still be compared.
SINGLE = ["single 1", "single 2", "single 3"]
# The instructions whose results Vulkan does not fix to the bit: by precision, by the order of
# invocations, or by the implementation's choice.
OPEN = re.compile(
    r"\bOp(FDiv|FMod|FRem|Dot|MatrixTimes(?:Vector|Matrix)|VectorTimesMatrix|FConvert|Atomic\w+"
    r"|Group\w*F(?:Add|Mul)\w*|ImageSample\w+|ImageQueryLod|ImageWrite|DPd.|Fwidth|RayQueryProceed"
    r"|CooperativeMatrix(?:MulAdd|Length))(?:KHR|NV)?\b"
    r"|OpExtInst %\S+ %\S+ (A?(?:[Ss]in|[Cc]os|[Tt]an)[h2]?|Pow|Exp2?|Log2?|(?:Inverse)?Sqrt|Fma"
    r"|Radians|Degrees|FMix|SmoothStep|Length|Distance|Cross|Normalize|Re(?:flect|fract)"
    r"|Determinant|MatrixInverse|(?:Unp|P)ack(?:Half|[SU]norm)\w+)\b"
)

Array = NDArray[Any]


@dataclass
class Launch:
    outputs: dict[str, Array]
    # Why it did not run, or else what the simulator found.
    refusal: str
    faults: list[str]


@dataclass
class Distance:
    """How far the outputs of the two are apart, over all the launches of a shader."""

    launches: int = 0
    scalars: int = 0
    # NaNs with other bits, zeros with another sign, and denormals that the device has flushed.
    lookalikes: int = 0
    floats: int = 0
    integers: int = 0
    # Relative to the largest finite float of the same array and launch.
    largest: float = 0
    fills: list[str] = field(default_factory=list)

    def add(self, fill: str, left: Array, right: Array) -> None:
        self.scalars += left.size
        bits = f"u{left.itemsize}"
        differs = left.view(bits) != right.view(bits)
        if left.dtype.kind == "f":
            alike = (left == right) | (np.isnan(left) & np.isnan(right))
            alike |= (right == 0) & (np.abs(left) < np.finfo(left.dtype).tiny)
            self.lookalikes += int((differs & alike).sum())
            differs &= ~alike
        if not differs.any():
            return
        self.fills += [] if fill in self.fills else [fill]
        if left.dtype.kind != "f":
            self.integers += int(differs.sum())
            return
        self.floats += int(differs.sum())
        scale = float(np.abs(right[np.isfinite(right)]).max(initial=0))
        with np.errstate(all="ignore"):
            gaps = np.abs(left[differs].astype(float) - right[differs].astype(float)) / scale
        self.largest = max(self.largest, float(np.where(np.isnan(gaps), np.inf, gaps).max()))


def launch(tool: Path, shader: Path, fill: str, way: list[str]) -> Launch:
    with tempfile.TemporaryDirectory() as folder:
        command: list[str | Path] = [tool, "run", shader, "--scalar-block-layout", *way]
        command += ["--fill", fill, "-o", folder]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        errors = re.findall(
            rf"^{re.escape(str(shader))}(?::(\d+))?: error: (.*)", done.stderr, re.M
        )
        outputs = {path.name: np.load(path) for path in Path(folder).glob("*.npy")}
    if "device: " in done.stdout:
        return Launch(
            outputs, "", [f"line {line}: {text}" if line else text for line, text in errors]
        )
    return Launch({}, errors[0][1] if errors else f"exit status {done.returncode}", [])


def leaves(array: Array) -> Iterator[Array]:
    if array.dtype.names is None:
        yield np.ascontiguousarray(array).reshape(-1)
    for name in array.dtype.names or ():
        yield from leaves(array[name])


def shaders_of(corpus: Path) -> Iterator[tuple[Path, str, str]]:
    """Each with its stage and its target environment."""
    with (corpus / "MANIFEST.tsv").open(encoding="utf-8") as manifest:
        for row in csv.DictReader(manifest, delimiter="\t"):
            path = corpus / row["path"]
            stage = path.suffix[1:]
            if stage == "spvasm":
                found = re.search(f"OpEntryPoint ({'|'.join(STAGES)})", path.read_text("utf-8"))
                stage = STAGES[found[1]] if found else ""
            if stage in STAGES.values():
                yield path, stage, row["target_env"]


def open_instructions(shader: Path, env: str) -> list[str]:
    if shader.suffix == ".spvasm":
        text = shader.read_text("utf-8")
    else:
        with tempfile.NamedTemporaryFile() as binary:
            command: list[str | Path] = ["glslang", "--target-env", env, "-V", shader]
            subprocess.run([*command, "-o", binary.name], capture_output=True, check=True)
            text = subprocess.check_output(["spirv-dis", binary.name], text=True)
    return sorted({core or extended for core, extended in OPEN.findall(text)})


@dataclass
class Tally:
    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    # By heading, and then by cause.
    lists: dict[str, dict[str, list[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(list))
    )

    def add(self, what: str, stage: str, name: str = "", cause: str = "") -> None:
        self.counts[what][stage] += 1
        if name:
            self.lists[what][cause].append(name)

    def show(self) -> None:
        for heading, causes in self.lists.items():
            print(f"{heading}:")
            for cause, names in sorted(causes.items(), key=lambda each: -len(each[1])):
                print(f"{len(names):5} {cause}", *names, sep="\n        ")
        print(f"\n{'':44}", *(f"{stage:>5}" for stage in STAGES.values()))
        for what, counts in self.counts.items():
            print(f"{what:44}", *(f"{counts[stage]:5}" for stage in STAGES.values()))


def examine(
    arguments: argparse.Namespace, shader: Path, stage: str, env: str, tally: Tally
) -> None:
    name = str(shader.relative_to(arguments.corpus))
    distance, faults, lack = Distance(), dict[str, str](), ""
    tally.add("shaders", stage)
    for fill in [*arguments.fills, *SINGLE]:
        if fill in SINGLE and not faults:
            break
        own = launch(arguments.tool, shader, fill, ["--via", "simulator", "--subgroup-size", "8"])
        device = Launch({}, lack, [])
        if not lack and not own.faults and (own.outputs or fill == arguments.fills[0]):
            device = launch(arguments.tool, shader, fill, ["--pin-floats"])
            lack = device.refusal
        if fill == arguments.fills[0]:
            if own.refusal == "the shader has no output":
                tally.add("without an output", stage)
                return
            if own.refusal and own.refusal == device.refusal:
                tally.add("no launch can be made", stage, name, own.refusal)
                return
            tally.add("with an output", stage)
            if own.refusal:
                tally.add("not simulated", stage, name, own.refusal)
                return
            tally.add("simulated", stage)
        for fault in [] if fill in SINGLE else own.faults:
            faults.setdefault(fault, fill)
        if own.outputs and device.outputs:
            distance.launches += 1
            for output, array in own.outputs.items():
                if array.shape != device.outputs[output].shape:
                    raise SystemExit(f"{name}: the two launches of the fill {fill} differ in size")
                for left, right in zip(leaves(array), leaves(device.outputs[output]), strict=True):
                    distance.add(fill, left, right)
    if faults:
        tally.add(
            "accused",
            stage,
            name + "".join(f"\n            {fill}, {fault}" for fault, fill in faults.items()),
        )
    if distance.launches == 0:
        tally.add("not compared", stage, name, lack or "each launch has a fault")
    elif not distance.fills:
        tally.add(
            "equal but for NaNs, -0 and denormals" if distance.lookalikes else "bit-equal", stage
        )
    else:
        causes = open_instructions(shader, env)
        tally.add(
            "different where Vulkan allows it" if causes else "DIFFERENT",
            stage,
            f"{name}: of {distance.scalars} scalars, {distance.integers} integers and "
            f"{distance.floats} floats, by up to {distance.largest:.1g}, on "
            f"{', '.join(distance.fills)}; it has {' '.join(causes[:6]) or 'nothing inexact'}",
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a MANIFEST.tsv")
    parser.add_argument("--fills", nargs="+", default=["plain", "signed", "binary", "constants"])
    parser.add_argument("--only", default="", help="a regular expression for the paths")
    parser.add_argument("--tool", type=Path, default=TOOL, help="another spv-roundtrip")
    arguments = parser.parse_args()
    tally = Tally()
    for shader, stage, env in shaders_of(arguments.corpus):
        if re.search(arguments.only, str(shader)):
            examine(arguments, shader, stage, env, tally)
    tally.show()


if __name__ == "__main__":
    main()
