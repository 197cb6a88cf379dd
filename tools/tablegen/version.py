"""Writes the version with a digest of the source: `version.py VERSION FILE_LIST OUTPUT`."""

import hashlib
import sys
from pathlib import Path


def main() -> None:
    version, listing, output = sys.argv[1:]
    digest = hashlib.sha256()
    for name in Path(listing).read_text(encoding="utf-8").splitlines():
        digest.update(Path(name).read_bytes())
    Path(output).write_text(f'"{version}+{digest.hexdigest()[:12]}"\n', encoding="utf-8")


if __name__ == "__main__":
    main()
