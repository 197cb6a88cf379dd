#!/usr/bin/env python3
"""Run clang-tidy on built sources, skipping each that passed before with the very same inputs."""

import argparse
import functools
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = "clang-tidy-22"


@functools.cache
def digest(path: Path) -> str:
    """Hash a file's contents."""
    return hashlib.sha256(path.read_bytes()).hexdigest()


def read_dependencies(build: Path) -> dict[str, list[Path]]:
    """Map each object file to the project's files that it was compiled from."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    result = {}
    for record in listing.strip().split("\n\n"):
        head, *lines = record.splitlines()
        paths = (Path(os.path.normpath(build / line.strip())) for line in lines)
        result[head.split(": #deps")[0]] = [
            path for path in paths if path.is_relative_to(ROOT) and path.suffix in (".h", ".cpp")
        ]
    return result


def main() -> int:
    """Check the sources in parallel and print what is found."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("cache", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    database = json.loads((args.build / "compile_commands.json").read_bytes())
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in database}
    dependencies = read_dependencies(args.build)
    version = subprocess.check_output([CLANG_TIDY, "--version"], text=True).splitlines()[0]

    def check(source: Path) -> bool:
        command = commands.get(source.resolve())
        if command is None:
            print(f"{source}: error: no target compiles this file")
            return False
        inputs = [ROOT / ".clang-tidy", source, *dependencies[command.split(" -o ")[1].split()[0]]]
        key = [version, command.replace(str(ROOT), ""), *map(digest, inputs)]
        stamp = args.cache / hashlib.sha256("\n".join(key).encode()).hexdigest()
        if not stamp.exists():
            run = subprocess.run(
                [CLANG_TIDY, "--quiet", "-p", args.build, source], capture_output=True, text=True
            )
            if run.returncode != 0:
                print(run.stdout, run.stderr, flush=True)
                return False
            stamp.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        failures = list(pool.map(check, args.sources)).count(False)
    print(f"clang-tidy: findings in {failures} of {len(args.sources)} files")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
