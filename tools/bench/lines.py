"""Measures whether `spv-roundtrip compare` names the line of a planted bug, and few others.

Each folder holds an `original` and `bug-*` versions of it. A diff of their texts gives the lines of
the bug. The report is right if the terminal shows one of them as changed, with its text, and shows
no other line as changed. spv-roundtrip must be on the PATH.
"""

import argparse
import difflib
import json
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

CHANGED = re.compile(r"^ +changed, \w+ +(.*?)(?: +\| (.*))?$", re.MULTILINE)


class Outcome(NamedTuple):
    # The lines that are shown as changed and are the bug's, and those that are not.
    right: set[str]
    wrong: set[str]
    # Whether values differ, and whether both stores of the differing word are then accounted for.
    differs: bool
    has_stores: bool


def edited_lines(original: Path, version: Path) -> dict[str, str]:
    """The text of each line that only one of the files has, by `file:line`."""
    before, after = (path.read_text().splitlines() for path in (original, version))
    edited: dict[str, str] = {}
    for tag, *ends in difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if tag != "equal":
            edited |= {f"{original}:{at + 1}": before[at].strip() for at in range(*ends[:2])}
            edited |= {f"{version}:{at + 1}": after[at].strip() for at in range(*ends[2:])}
    return edited


def measure(version: Path) -> Outcome:
    original = version.with_stem("original")
    command = ["spv-roundtrip", "compare", str(original), str(version), "--json", "-"]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    edited = edited_lines(original, version)
    shown = dict(CHANGED.findall(result.stderr))
    right = {place for place, text in shown.items() if edited.get(place) == text}
    run = json.loads(result.stdout)["shaders"][0]["checks"]["run"]
    stores = [line for line in run.get("lines", []) if line["role"] in ("store", "unwritten")]
    return Outcome(right, set(shown) - right, "difference" in run, len(stores) == 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="searched for `bug-*` files")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    versions = [path for folder in arguments.folders for path in sorted(folder.rglob("bug-*"))]
    outcomes = list(ThreadPoolExecutor(arguments.jobs).map(measure, versions))
    exact = 0
    for version, outcome in zip(versions, outcomes):
        if outcome.right and not outcome.wrong:
            exact += 1
        else:
            print("IMPRECISE" if outcome.right else "MISSED", version, *sorted(outcome.wrong))
        if outcome.differs and not outcome.has_stores:
            print("NO STORE", version)
    print(f"{sum(bool(each.right) for each in outcomes)} of {len(versions)} name the changed line")
    print(f"{exact} of {len(versions)} name it and no other as changed")
    differing = [each.has_stores for each in outcomes if each.differs]
    print(f"{sum(differing)} of {len(differing)} differences account for the store of each version")
    sys.exit(exact != len(versions) or not versions)


if __name__ == "__main__":
    main()
