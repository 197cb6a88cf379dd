"""Runs one libFuzzer target on one core, past its crashes, and sorts what it found into kinds.

usage: campaign.py BUILD TARGET SECONDS

Works in BUILD/TARGET: `seeds` is made once, `corpus` and `findings` grow from run to run, and
`runs.tsv` gets a line of CPU seconds and executions for each. Every finding is replayed at the end,
also after 0 seconds, and the exit status is 1 if any still fails.
"""

import os
import re
import resource
import subprocess
import sys
from pathlib import Path

import seeds

# MLIR's libraries have no sanitizers, so they never undo the poison of its inline allocators.
SANITIZER = "allow_user_poisoning=0:detect_container_overflow=0:malloc_context_size=0"
LIMITS = ["-timeout=20", "-rss_limit_mb=2560"]
CAUSE = re.compile(r"runtime error: .*|Assertion .*|what\(\):.*|ERROR: \w+: [a-z -]+")
OUR_FRAME = re.compile(r"^ +#\d+ .* \S*?\b(src/[\w/]+\.cpp:\d+)", re.M)
MLIR_FRAME = re.compile(r" in (mlir::[\w:]+)")


def start(program, arguments, symbolize, **options):
    environment = os.environ | {
        "ASAN_OPTIONS": f"{SANITIZER}:quarantine_size_mb=32:symbolize={int(symbolize)}",
        "UBSAN_OPTIONS": f"print_stacktrace=1:symbolize={int(symbolize)}",
    }
    return subprocess.run([program, *LIMITS, *arguments], env=environment, **options)


def replay(program, path, symbolize):
    """What the target prints for an input that fails, or else None."""
    done = start(program, [path], symbolize, capture_output=True, text=True, errors="replace")
    return done.stderr if done.returncode else None


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def fuzz(program, folder, seconds):
    arguments = ["-fork=1", "-ignore_crashes=1", f"-max_total_time={seconds}"]
    arguments += [f"-max_len={seeds.LARGEST}", "-mutate_depth=3", "-artifact_prefix=findings/"]
    before = cpu_seconds()
    with (folder / "log.txt").open("w") as log:
        start(program, [*arguments, "corpus", "seeds"], False, cwd=folder, stdout=log, stderr=log)
    used = round(cpu_seconds() - before)
    counts = re.findall(rb"^#(\d+): cov: (\d+)", (folder / "log.txt").read_bytes(), re.M)
    if not counts:
        sys.exit(f"nothing was executed: see {folder / 'log.txt'}")
    executions, edges = map(int, counts[-1])
    with (folder / "runs.tsv").open("a") as runs:
        print(used, executions, edges, sep="\t", file=runs)
    print(f"{executions} executions in {used} s of CPU time, {edges} edges covered")


def sort_findings(program, folder):
    """Saves the report of the smallest input of each kind, and returns how many kinds there are."""
    stacks, kinds = set(), set()
    for path in sorted((folder / "findings").iterdir(), key=lambda path: path.stat().st_size):
        if not (report := replay(program, path, False)):
            continue
        # Addresses come first, since finding their names takes seconds.
        stack = tuple(re.findall(r"\+(0x\w+)\)", report)[:10])
        if stack in stacks:
            continue
        stacks.add(stack)
        report = replay(program, path, True) or report
        cause = "".join(CAUSE.findall(report)[:1])
        place = OUR_FRAME.findall(report) or MLIR_FRAME.findall(report)[1:]
        kind = (re.sub(r"\d+", "N", cause)[:100], *place[:1])
        if kind not in kinds:
            kinds.add(kind)
            (folder / "reports" / path.name).write_text(report)
            print(path, *kind, sep="\n    ")
    return len(kinds)


def main():
    build, target, seconds = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    program, folder = build / "bin" / f"fuzz-{target}", build / target
    for name in ("corpus", "findings", "reports"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    if not (folder / "seeds").exists():
        seeds.make(target, folder / "seeds")
    if seconds:
        fuzz(program, folder, seconds)
    kinds = sort_findings(program, folder)
    print(f"{kinds} kinds of finding; their reports are in {folder / 'reports'}")
    return int(kinds > 0)


if __name__ == "__main__":
    sys.exit(main())
