"""Counts the verdicts of one check in a JSON report, by status and cause."""

import argparse
import json
import re
from collections import defaultdict
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", type=Path)
    parser.add_argument("--check", default="run")
    parser.add_argument("--names", type=int, default=0, help="how many shaders to name a cause")
    arguments = parser.parse_args()

    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    executed = total = 0
    for shader in json.loads(arguments.report.read_text(encoding="utf-8"))["shaders"]:
        check = shader["checks"].get(arguments.check)
        if not check:
            continue
        cause = re.sub(r"^entry point '.*?': ", "", check["reason"].partition("\n")[0])
        cause = re.sub(r"'.*?'|\b\d+\b", "_", cause)[:110]
        groups[check["status"], cause].append(Path(shader["path"]).name)
        if check["status"] == "pass" and "evidence" in check:
            executed += check["evidence"]["blocks_executed"]
            total += check["evidence"]["blocks_total"]
    for (status, cause), names in sorted(groups.items(), key=lambda g: (g[0][0], -len(g[1]))):
        print(f"{len(names):5} {status}: {cause}", *names[: arguments.names], sep="\n        ")
    print(f"The shaders that pass executed {executed} of {total} blocks.")


if __name__ == "__main__":
    main()
