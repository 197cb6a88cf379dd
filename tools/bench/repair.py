"""Removes every merge instruction from valid modules, and repairs them.

MODULES holds ENV/NAME.spv, as test/Inputs/corpora.py writes them. OUT/original and OUT/repaired
get those that needed a repair, for `spv-roundtrip compare`.
"""

import argparse
import array
import subprocess
from collections import Counter
from pathlib import Path

HEADER_WORDS = 5
MERGE_OPCODES = (246, 247)


def without_merges(module: bytes) -> bytes:
    words = array.array("I", module)
    kept, start = words[:HEADER_WORDS], HEADER_WORDS
    while start < len(words):
        length, opcode = divmod(words[start], 1 << 16)
        if opcode not in MERGE_OPCODES:
            kept += words[start : start + length]
        start += length
    return kept.tobytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    counts: Counter[str] = Counter()
    for module in sorted(arguments.modules.glob("*/*.spv")):
        original = module.read_bytes()
        if (damaged := without_merges(original)) == original:
            continue
        command = ["spv-roundtrip", "cfg", "--scalar-block-layout", "-", "--repair", "-"]
        done = subprocess.run(command, input=damaged, capture_output=True, check=False)
        if done.returncode != 0:
            print(module, done.stderr.decode(errors="replace"))
            counts["not repaired"] += 1
            continue
        counts["repaired"] += 1
        counts["with new blocks"] += b"repair: give" in done.stderr
        counts["with warnings"] += b": warning: " in done.stderr
        for side, data in (("original", original), ("repaired", done.stdout)):
            path = arguments.out / side / module.relative_to(arguments.modules)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    for what, count in counts.items():
        print(f"{count:5} {what}")


if __name__ == "__main__":
    main()
