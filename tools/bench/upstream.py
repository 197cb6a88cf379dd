"""Counts the modules that stock MLIR serializes to valid SPIR-V: its own imports, and ours.

MODULES holds ENV/NAME.spv, as test/Inputs/corpora.py writes them. What came back from
`import --upstream` goes to OUT, for `spv-roundtrip compare MODULES OUT`.
"""

import argparse
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

TRANSLATE = ["mlir-translate", "--no-implicit-module"]


def serialize(importer: list[str], module: Path) -> bytes | str:
    """Return the valid binary that comes back, or else the step that failed and its message."""
    steps = {
        "import": [*importer, str(module)],
        "serialize": [*TRANSLATE, "--serialize-spirv"],
        "validate": ["spirv-val", "--scalar-block-layout", "--target-env", module.parent.name, "-"],
    }
    data = b""
    for name, command in steps.items():
        done = subprocess.run(command, input=data, capture_output=True, check=False)
        if done.returncode != 0:
            message = (
                done.stderr.decode(errors="replace").partition("\n")[0].rpartition("error: ")[2]
            )
            return f"{name}: {re.sub(r'[0-9]+', 'N', message)[:100]}"
        data = done.stdout or data
    return data


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    modules = sorted(arguments.modules.glob("*/*.spv"))
    ours = ["spv-roundtrip", "import", "--scalar-block-layout", "--upstream"]
    with ThreadPoolExecutor(2) as pool:
        own = list(pool.map(partial(serialize, [*TRANSLATE, "--deserialize-spirv"]), modules))
        results = list(pool.map(partial(serialize, ours), modules))
    causes: Counter[str] = Counter()
    for module, theirs, result in zip(modules, own, results, strict=True):
        if isinstance(result, bytes):
            path = arguments.out / module.relative_to(arguments.modules)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(result)
        elif isinstance(theirs, bytes) or not result.startswith("import"):
            causes[result] += 1
    for name, outcomes in (("upstream's import", own), ("import --upstream", results)):
        print(f"{name}: {sum(isinstance(each, bytes) for each in outcomes)} of {len(modules)}")
    print("Failures after our import, or where upstream's own gets through:")
    for cause, count in causes.most_common():
        print(f"{count:5} {cause}")


if __name__ == "__main__":
    main()
