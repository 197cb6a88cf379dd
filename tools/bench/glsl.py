#!/usr/bin/env python3
"""Counts the shaders of a folder whose GLSL compiles and validates again.

usage: tools/bench/glsl.py FOLDER

The counts are ours and that of plain `spirv-cross -V`, which must be on the PATH.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

TOOL = str(Path(__file__).resolve().parents[2] / "build/bin/spv-roundtrip")
STATIC = [TOOL, "--no-run", "--scalar-block-layout"]
STAGES = dict(enumerate(["vert", "tesc", "tese", "geom", "frag", "comp"]))
STAGES |= dict(enumerate(["rgen", "rint", "rahit", "rchit", "rmiss", "rcall"], start=5313))
STAGES |= {5267: "task", 5268: "mesh", 5364: "task", 5365: "mesh"}


def check(*arguments: str | Path) -> list[dict[str, Any]]:
    command = [*STATIC, *arguments, "--json", "-"]
    output = subprocess.run(command, capture_output=True, check=False).stdout
    return list(json.loads(output)["shaders"])


def passes(shaders: list[dict[str, Any]], name: str) -> int:
    return sum(shader["checks"][name]["status"] == "pass" for shader in shaders)


def stage_of(binary: Path) -> str | None:
    words = memoryview(binary.read_bytes()).cast("I")
    at = 5
    while at < len(words) and words[at] & 0xFFFF != 15:  # OpEntryPoint
        at += words[at] >> 16
    return STAGES.get(words[at + 1]) if at < len(words) else None


def plain_glsl(binaries: list[Path], scratch: Path) -> int:
    """The tool's `input` check stands for glslang and spirv-val, at any Vulkan version."""
    folder = scratch / "plain"
    folder.mkdir()
    for i, binary in enumerate(binaries):
        emitted = subprocess.run(["spirv-cross", "-V", binary], capture_output=True, check=False)
        if emitted.returncode == 0 and b"// unimplemented" not in emitted.stdout:
            (folder / f"{i}.{stage_of(binary)}").write_bytes(emitted.stdout)
    return passes(check("--no-glsl", folder), "input")


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shaders = check(sys.argv[1], "--keep", scratch / "kept")
        binaries = sorted(scratch.glob("kept/**/input.spv"))
        ours, plain = passes(shaders, "glsl"), plain_glsl(binaries, scratch)
        print(f"of {len(shaders)} modules: ours {ours}, plain {plain}")


if __name__ == "__main__":
    main()
