#!/usr/bin/env python3
"""Measures corpus mode on a folder of shaders: its speed, its memory, and its GLSL.

usage: tools/bench/corpus.py speed|glsl FOLDER

speed  compiles the shaders, repeats them to make 1,000 and 10,000 binaries, and times
       `spv-roundtrip --no-run --no-glsl -j 1` on both sets.
glsl   counts the modules whose GLSL compiles and validates: ours, and that of plain
       `spirv-cross -V`. It needs spirv-cross on the PATH.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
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


def peak_mib(pid: int) -> float:
    try:
        status = Path(f"/proc/{pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) / 1024
    except (OSError, IndexError):
        return 0


def children(pid: int) -> list[int]:
    found = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return [int(child) for child in found.stdout.split()]


def speed(binaries: list[Path], scratch: Path) -> None:
    for count in (1000, 10000):
        folder = scratch / str(count)
        folder.mkdir()
        for i in range(count):
            os.link(binaries[i * 7919 % len(binaries)], folder / f"{i}.spv")
        command = [*STATIC, "--no-glsl", "-j", "1", str(folder)]
        before = os.times()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
            workers: list[int] = []
            peaks = [0.0, 0.0]
            while process.poll() is None:
                time.sleep(0.05)
                workers = workers or children(process.pid)
                for i, pid in enumerate([process.pid, *workers]):
                    peaks[i] = max(peaks[i], peak_mib(pid))
        _, _, user, system, wall = (b - a for a, b in zip(before, os.times(), strict=True))
        print(
            f"{count} binaries, exit status {process.returncode}: "
            f"{count / (user + system):.0f} a CPU-second, {count / wall:.0f} a second; "
            f"peak memory {peaks[0]:.1f} MiB, and {peaks[1]:.1f} MiB in the worker"
        )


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
    if len(sys.argv) != 3 or sys.argv[1] not in ("speed", "glsl"):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        shaders = check(sys.argv[2], "--keep", scratch / "kept")
        binaries = sorted(scratch.glob("kept/**/input.spv"))
        if sys.argv[1] == "speed":
            speed(binaries, scratch)
        else:
            ours, plain = passes(shaders, "glsl"), plain_glsl(binaries, scratch)
            print(f"of {len(shaders)} modules: ours {ours}, plain {plain}")


if __name__ == "__main__":
    main()
