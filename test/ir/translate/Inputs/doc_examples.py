"""Imports each GLSL example of a page, and checks the MLIR lines that follow it."""

import re
import subprocess
import sys
from pathlib import Path

examples = re.findall(r"```glsl\n(.*?)```\s*```mlir\n(.*?)```", Path(sys.argv[1]).read_text(), re.S)
for glsl, expected in examples:
    rest = subprocess.check_output(
        ["spv-roundtrip", "import", "-S", "frag", "-"], input="#version 450\n" + glsl, text=True
    )
    for line in expected.splitlines():
        found = re.search(".*".join(map(re.escape, line.strip().split("..."))), rest)
        if not found:
            sys.exit(f"missing: {line}\nin:\n{rest}")
        rest = rest[found.end() :]
print(f"{len(examples)} examples hold")
