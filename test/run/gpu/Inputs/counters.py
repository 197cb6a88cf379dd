"""Prints the counters of a simulated GPU, from its state file."""

import struct
import sys
from pathlib import Path

NAMES = [
    "devices",
    "allocations",
    "submissions",
    "launches",
    "collisions",
    "host_buffers",
    "losses",
    "stalls",
    "faults",
    "resets",
    "longest_ms",
]
values = struct.unpack_from(f"{len(NAMES)}Q", Path(sys.argv[1]).read_bytes())
counters = dict(zip(NAMES, values, strict=True))
print(counters)
for claim in sys.argv[2:]:
    if not eval(claim, {}, counters):
        sys.exit(f"not true: {claim}")
