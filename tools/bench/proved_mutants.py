"""Looks for false proofs: runs every single-instruction mutant that the prover accepts.

A proved pair gets no search, so the judge should be a release that has no prover.
spv-roundtrip, glslang and SPIRV-Tools must be on the PATH.
"""

import argparse
import csv
import json
import random
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from mutants import build, disassemble, first_function, mutants_of, write_mutant


def write_pairs(source: Path, env: str, count: int, stem: str, work: Path) -> None:
    """Writes valid mutants to `mutants`, and the original under the same names to `originals`."""
    original = work / f"{stem}.spv"
    build(source, env, original)
    lines = disassemble(original)
    candidates = list(mutants_of(lines, first_function(lines)))
    random.Random(source.name).shuffle(candidates)
    written = 0
    for mutant in candidates[: 2 * count]:
        name = f"{stem}-{written}.spv"
        if written < count and write_mutant(lines, mutant, env, scratch := work / name):
            scratch.replace(work / "mutants" / name)
            (work / "originals" / name).write_bytes(original.read_bytes())
            written += 1


def statuses(program: str, check: str, *arguments: str | Path) -> dict[str, str]:
    """The status of one check, by the name of each original."""
    command = [program, "compare", "--scalar-block-layout", "--json", "-", *map(str, arguments)]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
    return {
        Path(shader["path"]).name: shader["checks"].get(check, {"status": "skipped"})["status"]
        for shader in report["shaders"]
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="a folder with a MANIFEST.tsv")
    parser.add_argument("work", type=Path, help="a folder for the mutants, which are reused")
    parser.add_argument("--judge", default="spv-roundtrip", help="the program that runs them")
    parser.add_argument("--per-shader", type=int, default=7)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    work: Path = arguments.work
    originals, mutants, jobs = work / "originals", work / "mutants", f"-j{arguments.jobs}"

    if not mutants.exists():
        originals.mkdir(parents=True)
        mutants.mkdir()
        with (arguments.corpus / "MANIFEST.tsv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file, delimiter="\t"))

        def write(number: int) -> None:
            source, env = arguments.corpus / rows[number]["path"], rows[number]["target_env"]
            write_pairs(source, env, arguments.per_shader, f"{number}-{source.name}", work)

        list(ThreadPoolExecutor(arguments.jobs).map(write, range(len(rows))))

    proofs = statuses("spv-roundtrip", "proof", "--no-run", jobs, originals, mutants)
    proved = [name for name, status in proofs.items() if status == "pass"]
    for folder in (originals, mutants):
        chosen = work / f"proved-{folder.name}"
        chosen.mkdir(exist_ok=True)
        for old in chosen.iterdir():
            old.unlink()
        for name in proved:
            (chosen / name).hardlink_to(folder / name)
    runs = statuses(
        arguments.judge, "run", jobs, work / "proved-originals", work / "proved-mutants"
    )
    for name, status in runs.items():
        if status == "fail":
            print("proved, and the run fails:", name)
    print(
        f"{len(proved)} of {len(proofs)} mutants are proved; their runs:",
        dict(Counter(runs.values())),
    )


if __name__ == "__main__":
    main()
