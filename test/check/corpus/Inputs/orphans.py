"""Usage: orphans.py SIGNAL|none COMMAND...

Runs a command that starts `sleep 9876`, signals it once that is running, and fails if any process
or temporary file of the command is left. Exits with the command's status.
"""

import os
import signal
import subprocess
import sys
import tempfile

from processes import Family

with tempfile.TemporaryDirectory() as scratch:
    family = Family(TMPDIR=scratch)
    command = subprocess.Popen(sys.argv[2:], env=family.environment)
    family.wait_for(lambda: ["sleep", "9876", ""] in family.members().values(), "no tool hangs")
    if sys.argv[1] != "none":
        command.send_signal(signal.Signals[sys.argv[1]])
    status = command.wait()
    family.wait_until_gone()
    left = [name for name in os.listdir(scratch) if "mesa" not in name]
    assert not left, left
sys.exit(status if status >= 0 else 128 - status)
