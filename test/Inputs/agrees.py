"""Runs spv-roundtrip with these arguments, for shaders with code that no input can reach,
and that are not proved.

It succeeds if every run found no difference, and has no doubt but about that code.
"""

import json
import subprocess
import sys

command = ["spv-roundtrip", *sys.argv[1:], "--json", "-"]
report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
assert report["shaders"]
for shader in report["shaders"]:
    assert shader["checks"]["run"]["evidence"]["fills"] > 0, shader["path"]
    for name, check in shader["checks"].items():
        kinds = (None, "turned_off", "not_proved", "changed_code_not_run")
        assert check.get("kind") in kinds, (shader["path"], name, check["reason"])
