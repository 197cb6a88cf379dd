"""Times the whole main job on one shader, from the start of the process to its end."""

import argparse
import statistics
import subprocess
import time


def median_seconds(command: list[str], rounds: int) -> float:
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shader")
    parser.add_argument("--tool", default="build/bin/spv-roundtrip")
    parser.add_argument("--rounds", type=int, default=21)
    arguments = parser.parse_args()

    floor = median_seconds([arguments.tool, "devices"], arguments.rounds)
    print(f"{'loading the driver':20} {floor * 1000:6.0f} ms")
    for name, flags in [("without running", ["--no-run"]), ("the main job", ["--strict"])]:
        seconds = median_seconds([arguments.tool, *flags, arguments.shader], arguments.rounds)
        print(f"{name:20} {seconds * 1000:6.0f} ms, {seconds / floor:.1f} times that")


if __name__ == "__main__":
    main()
