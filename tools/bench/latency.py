"""Times the whole main job on one shader, from the start of the process to its end."""

import argparse
import statistics

from timing import measure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shader")
    parser.add_argument("--tool", default="build/bin/spv-roundtrip")
    parser.add_argument("--rounds", type=int, default=11)
    arguments = parser.parse_args()

    floor = 0.0
    for name, flags in [
        ("loading the driver", ["devices"]),
        ("without running", ["--no-run", arguments.shader]),
        ("the main job", ["--strict", arguments.shader]),
    ]:
        rounds = [measure([arguments.tool, *flags]) for _ in range(arguments.rounds)]
        wall, cpu = (statistics.median(column) * 1000 for column in zip(*rounds))
        floor = floor or wall
        print(f"{name:20} {wall:5.0f} ms ({wall / floor:4.1f} x), {cpu:5.0f} ms of CPU")


if __name__ == "__main__":
    main()
