#!/usr/bin/env python3
"""Check the direction of includes: each folder of src/ uses only those before it."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

LAYERS = ["support", "spirv", "model", "glsl", "ir", "prove", "run", "check"]
# The layer that each public header belongs to.
PUBLIC = {
    "Core.h": "support",
    "Verdict.h": "support",
    "Spirv.h": "spirv",
    "Glsl.h": "glsl",
    "Mlir.h": "ir",
    "Translate.h": "ir",
    "Run.h": "run",
    "RunOptions.def": "run",
    "Check.h": "check",
}
# The libraries that only some layers may see.
RESTRICTED = {"mlir": ["ir"], "llvm": ["ir", "check"], "vulkan": ["run"]}
INCLUDE = re.compile(r'#include ([<"])([\w-]+)/([^>"]+)[>"]')


def faults_in(root: Path, file: Path, layer: str | None) -> Iterator[str]:
    """Yield a message for each include that a file of `layer`, or of a program, may not have."""
    is_public = file.is_relative_to(root / "include")
    for number, line in enumerate(file.read_text().splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        quote, folder, rest = match.groups()
        used = PUBLIC.get(rest) if folder == "spvrt" else folder
        fault = None
        if folder in RESTRICTED and (quote == "<") == (folder == "vulkan"):
            if layer and layer not in RESTRICTED[folder]:
                fault = f"{layer} may not use {folder}"
        elif quote == "<":
            pass
        elif is_public and folder != "spvrt":
            fault = "a public header may include only public headers"
        elif used not in LAYERS or not (
            folder == "spvrt" or rest.endswith(".inc") or (root / "src" / folder / rest).exists()
        ):
            fault = f"{folder}/{rest} is not in src/ or include/"
        elif layer and LAYERS.index(used) > LAYERS.index(layer):
            fault = f"{layer} may not use {used}"
        if fault:
            yield f"{file.relative_to(root)}:{number}: error: {fault}"


def find_faults(root: Path) -> Iterator[str]:
    """Yield a message for each fault in the library and the programs."""
    for file in sorted(root.glob("include/spvrt/*")):
        yield from faults_in(root, file, PUBLIC[file.name])
    for file in sorted(path for top in ("src", "tools") for path in (root / top).rglob("*")):
        top, folder, *_ = file.relative_to(root).parts
        if top == "src" and file.is_dir() and folder not in LAYERS:
            yield f"{file.relative_to(root)}: error: src/ has only the folders {', '.join(LAYERS)}"
        elif file.suffix in (".h", ".cpp") and (top == "tools" or folder in LAYERS):
            yield from faults_in(root, file, folder if top == "src" else None)


def main() -> int:
    """Print the faults."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the checkout")
    faults = list(find_faults(parser.parse_args().root))
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
