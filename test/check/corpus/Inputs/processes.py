"""Finds the processes that a command has started, however far down and in whatever group."""

import os
import time
import uuid
from pathlib import Path


class Family:
    """All processes that inherit `environment`."""

    def __init__(self, **variables):
        self.mark = uuid.uuid4().hex
        self.environment = os.environ | variables | {"FAMILY": self.mark}

    def members(self):
        """The command line of each, by its id."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            try:
                if self.mark.encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = (folder / "cmdline").read_text().split("\0")
            except OSError:
                pass
        return found

    def wait_for(self, holds, what):
        deadline = time.monotonic() + 60
        while not holds():
            assert time.monotonic() < deadline, f"{what}: {self.members()}"
            time.sleep(0.02)

    def wait_until_gone(self):
        self.wait_for(lambda: not self.members(), "these are still running")
