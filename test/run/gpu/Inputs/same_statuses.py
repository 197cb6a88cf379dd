"""Fails unless two JSON reports give every check of every shader the same status and kind."""

import json
import sys
from pathlib import Path


def statuses(file):
    return {
        (shader["path"], name): (check["status"], check.get("kind"))
        for shader in json.loads(Path(file).read_text())["shaders"]
        for name, check in shader["checks"].items()
    }


first, second = statuses(sys.argv[1]), statuses(sys.argv[2])
changed = [key for key in sorted(first.keys() | second.keys()) if first.get(key) != second.get(key)]
for key in changed:
    print(*key, first.get(key), second.get(key))
print(f"{len(first) - len(changed)} of {len(first)} statuses are equal")
sys.exit(bool(changed) or not first)
