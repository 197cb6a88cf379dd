"""Flips seeded bits in each file of a bundle, one at a time. The runner must refuse every one."""

import random
import subprocess
import sys
from pathlib import Path

draw = random.Random(1)
files = sorted(path for path in Path(sys.argv[1]).rglob("*") if path.is_file())
assert len(files) > 2
for path in files:
    whole = path.read_bytes()
    for _ in range(40 if path.suffix == ".json" else 4):
        damaged = bytearray(whole)
        damaged[draw.randrange(len(whole))] ^= 1 << draw.randrange(8)
        path.write_bytes(damaged)
        done = subprocess.run(["spv-roundtrip-runner", sys.argv[1]], capture_output=True)
        assert done.returncode == 2 and path.name.encode() in done.stderr, (damaged[:999], done)
    path.write_bytes(whole)
