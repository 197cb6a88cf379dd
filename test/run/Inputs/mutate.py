"""Compares each shader with itself, under the validation layer, and then with each change that a
line `// OLD => NEW in PLACE` describes. The first must pass, and the others must fail at PLACE."""

import re
import subprocess
import sys
from pathlib import Path

scratch, *shaders = map(Path, sys.argv[1:])
for shader in shaders:

    def expect(other, status, text, *flags, shader=shader):
        command = ["spv-roundtrip", "compare", shader, other, *flags]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        if result.returncode != status or text not in result.stdout or "coverage" in result.stdout:
            sys.exit(f"{other}: expected '{text}', not:\n{result.stdout}{result.stderr}")

    expect(shader, 0, "pass", "--validation-layer")
    source = shader.read_text()
    changes = re.findall(r"^// (.+) => (.+) in (.+)$", source, re.MULTILINE)
    code = re.sub(r"^//.*$", "", source, flags=re.MULTILINE)
    assert changes, f"{shader} describes no change"
    for number, (old, new, place) in enumerate(changes):
        assert code.count(old) == 1, f"{shader} must hold '{old}' once"
        changed = Path(f"{scratch}.{number}.{shader.name}")
        changed.write_text(code.replace(old, new))
        expect(changed, 1, place)
    print(f"{shader.name}: {len(changes)} changes caught")
