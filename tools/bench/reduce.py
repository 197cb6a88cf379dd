"""Times `reduce` against spirv-reduce with a process of spv-roundtrip for each try.

Both shrink a shader while `run` fails with `bits_differ`. The plain script is given the launch that
failed, so that it does not search on every try either.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

from timing import measure

SCRIPT = """#!/bin/sh
{command} --json - "$1" 2>/dev/null | grep -q '"kind": *"bits_differ"'
"""


def count_instructions(assembly: str) -> int:
    return sum(1 for line in assembly.splitlines() if line.strip() and not line.startswith(";"))


def disassemble(module: Path) -> str:
    return subprocess.run(["spirv-dis", module], check=True, capture_output=True, text=True).stdout


def find_launch(command: list[str], module: Path) -> list[str]:
    report = subprocess.run([*command, "--json", "-", module], capture_output=True, check=False)
    check = json.loads(report.stdout)["shaders"][0]["checks"]["run"]
    if check.get("kind") != "bits_differ":
        raise SystemExit("the shader does not fail `run` with these passes")
    return [str(word) for word in check["repeat"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shader", nargs="?", default=Path(__file__).with_suffix(".comp"))
    parser.add_argument("--passes", default="sccp")
    arguments = parser.parse_args()
    options = ["--no-glsl", "--no-guards", "--passes", arguments.passes]

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        module, plain, script = folder / "in.spv", folder / "plain.spv", folder / "test.sh"
        measure(["glslang", "-V", "-o", str(module), str(arguments.shader)])
        command = ["spv-roundtrip", *options]
        script.write_text(SCRIPT.format(command=shlex.join(command + find_launch(command, module))))
        script.chmod(0o755)
        # Neither may find what the other has compiled.
        os.environ["MESA_SHADER_CACHE_DIR"] = str(folder / "first-cache")
        ours = measure(["spv-roundtrip", "reduce", str(module), *options, "-o", name])
        files = [str(module), "-o", str(plain), f"--temp-file-prefix={folder}/try"]
        os.environ["MESA_SHADER_CACHE_DIR"] = str(folder / "second-cache")
        theirs = measure(["spirv-reduce", *files, "--", str(script)])
        print(f"from {count_instructions(disassemble(module))} instructions")
        for label, (_, wall, cpu), assembly in [
            ("reduce", ours, (folder / "reduced.spvasm").read_text()),
            ("spirv-reduce", theirs, disassemble(plain)),
        ]:
            print(
                f"{label:13} {count_instructions(assembly):4} instructions, {wall:6.1f} s "
                f"({wall / theirs.wall:.2f} x), {cpu:6.1f} s of CPU ({cpu / theirs.cpu:.2f} x)"
            )


if __name__ == "__main__":
    main()
