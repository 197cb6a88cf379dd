"""Usage: reused.py REPORT NAME...  Fails unless exactly the files of these names were reused."""

import json
import sys
from pathlib import Path

shaders = json.loads(Path(sys.argv[1]).read_text())["shaders"]
reused = sorted(Path(shader["path"]).name for shader in shaders if shader.get("reused"))
if not shaders or reused != sys.argv[2:]:
    sys.exit(f"reused: {reused}")
