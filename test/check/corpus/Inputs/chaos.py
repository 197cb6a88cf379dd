"""Usage: chaos.py SEED KILLS COMMAND...

Runs the command once undisturbed. Then, so many times, kills it, a worker or a runner at a random
moment, resumes until the report is complete, and compares that with the first.
"""

import contextlib
import json
import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from processes import Family

seed, kills, command = int(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
draw = random.Random(seed)
REPORT = Path("chaos.json")


def start(family):
    arguments = [*command, "--resume", REPORT, "--json", REPORT]
    return subprocess.Popen(arguments, env=family.environment, stdout=subprocess.DEVNULL)


def read():
    report = json.loads(REPORT.read_text())
    reused = sum(shader.pop("reused", False) for shader in report["shaders"])
    return report, reused


def kill_one(family, parent, role):
    """Returns whether there was such a process."""
    flag = {"worker": "--worker", "runner": "--serve"}.get(role)
    members = family.members() if flag else {}
    victims = [pid for pid in sorted(members) if flag in members[pid]] if flag else [parent.pid]
    if not victims or parent.poll() is not None:
        return False
    with contextlib.suppress(ProcessLookupError):
        os.kill(draw.choice(victims), draw.choice([signal.SIGKILL, signal.SIGTERM, signal.SIGHUP]))
        return True
    return False


start(Family()).wait()  # Fills the driver's cache, so that the next run shows the usual time.
REPORT.unlink()
began = time.monotonic()
status = start(Family()).wait()
seconds = time.monotonic() - began
expected, _ = read()
assert expected["complete"]

roles = ["parent", "runner"] + ["worker"] * ("runner" not in command[0])
done = Counter()
while done.total() - done["reused"] < kills:
    REPORT.unlink()
    family, role = Family(), draw.choice(roles)
    parent = start(family)
    time.sleep(draw.uniform(0, seconds))
    done[role] += kill_one(family, parent, role)
    ending = parent.wait()
    family.wait_until_gone()
    if role == "parent":
        ending = start(family).wait()
    report, reused = read()
    assert (ending, report) == (status, expected), f"after killing the {role}: {ending} {report}"
    done["reused"] += reused > 0
print(dict(done))
assert all(done[key] for key in [*roles, "reused"])
