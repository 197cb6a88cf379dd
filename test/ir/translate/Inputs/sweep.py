"""Holds the translator to the sets that corpora.py has built, and prints a line of counts for each.

usage: sweep.py SETS WORK

Each module must pass `mlir` and `structure`. Its MLIR must also pass through stock mlir-opt and
then export to the same program. The exit status is 1 if one does not.
"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SEPARATOR = "\n// -----\n"
FUNCTION = re.compile(r"^  spirv\.func [^\n]*\{\n(.*?)^  \}", re.M | re.S)
OP = re.compile(r'^ +(?:%\S+ = )?"?spirv\.([\w.]+)', re.M)
# Upstream ops that are no instruction of a function body. Every spirv.x op counts against us.
NO_INSTRUCTION = {"Constant", "Undef", "mlir.addressof", "mlir.referenceof", "mlir.merge"}


def tool(*arguments, text=None):
    return subprocess.run(["spv-roundtrip", *arguments], input=text, capture_output=True)


def count_ops(text):
    """Return how many ops in function bodies are upstream instructions, and how many are ours."""
    bodies = "".join(FUNCTION.findall(text))
    names = [name for name in OP.findall(bodies) if name not in NO_INSTRUCTION]
    ours = sum(name.startswith("x.") for name in names)
    added = bodies.count("spvx.made_up") + sum(map(int, re.findall(r"spvx\.exits = (\d+)", bodies)))
    return len(names) - ours - added, ours


def check_verdicts(folder, work):
    """Return the modules for which both checks pass."""
    passed = set()
    for env in sorted(folder.iterdir()):
        report = work / "report.json"
        options = ["--no-run", "--no-glsl", "--scalar-block-layout", "--target-env", env.name]
        if any(env.iterdir()):
            tool(*options, "--json", report, env)
            for shader in json.loads(report.read_bytes())["shaders"]:
                checks = [shader["checks"][name] for name in ("mlir", "structure")]
                if all(check["status"] == "pass" for check in checks):
                    passed.add(Path(shader["path"]))
                else:
                    print(shader["path"], checks)
            report.unlink()
    return passed


def survives(module, text):
    exported = tool("export", "--no-validate", "-", text=text.encode())
    same = tool("diff", module, "-", text=exported.stdout)
    if same.returncode != 0:
        print(module, "after mlir-opt:", (exported.stderr + same.stdout).decode())
    return same.returncode == 0


def sweep(folder, work, pool):
    modules = sorted(folder.rglob("*.spv"))
    passed = check_verdicts(folder, work) & set(modules)
    texts = list(pool.map(lambda m: tool("import", "--no-validate", m).stdout.decode(), modules))
    stock = subprocess.check_output(
        ["mlir-opt", "--split-input-file", "--mlir-print-debuginfo"],
        input=SEPARATOR.join(texts).encode(),
    )
    same = sum(pool.map(survives, modules, stock.decode().split(SEPARATOR)))
    upstream, ours = map(sum, zip(*map(count_ops, texts)))
    print(
        f"{folder.name}: {len(passed)} of {len(modules)} pass, {same} through mlir-opt, "
        f"{upstream / (upstream + ours):.1%} upstream ops"
    )
    return len(passed) == same == len(modules)


def main():
    sets, work = Path(sys.argv[1]), Path(sys.argv[2])
    work.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = [sweep(folder, work, pool) for folder in sorted(sets.iterdir())]
    sys.exit(0 if all(results) else 1)


if __name__ == "__main__":
    main()
