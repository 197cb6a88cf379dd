"""Makes each expectation of a script wrong in turn, and prints those that still hold."""

import re
import subprocess
import sys
from pathlib import Path

OPPOSITES = {"LT": "GE", "LE": "GT", "GT": "LE", "GE": "LT", "NE": "EQ", "EQ": "NE"}

script, scratch = map(Path, sys.argv[1:])
lines = script.read_text().splitlines()
wrong = []
for line in lines:
    if line.startswith("EXPECT"):
        line = re.sub(r"\b(LT|LE|GT|GE|NE|EQ)\b", lambda m: OPPOSITES[m[1]], line)
        line = re.sub(r"(EQ_RGBA? \d+) (\d+)", lambda m: f"{m[1]} {int(m[2]) ^ 2}", line)
        line = line.replace("EQ_BUFFER saved", "EQ_BUFFER numbers").replace("0.125", "0.124")
    wrong.append(line)
scratch.write_text("\n".join(wrong))
command = ["spv-roundtrip", "--no-glsl", scratch]
print(subprocess.run(command, capture_output=True, text=True, check=False).stdout)
