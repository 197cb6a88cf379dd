"""Checks the relative links and anchors of the Markdown pages, and the pages that the code names.

Usage: links.py CHECKOUT
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

PAGES = ["*.md", "docs/**/*.md", "shaders/*.md"]
CODE = ["cmake", "include", "src", "test", "tools"]


def prose_of(page: Path) -> Iterator[tuple[int, str]]:
    """Yield the lines outside code blocks, with their numbers."""
    is_code = False
    for number, line in enumerate(page.read_text().splitlines(), 1):
        if line.startswith("```"):
            is_code = not is_code
        elif not is_code:
            yield number, line


def anchors_of(page: Path) -> set[str]:
    """Return the anchors that GitHub makes of the headings."""
    headings = (re.match(r"#+ (.*)", line) for _, line in prose_of(page))
    return {re.sub(r"[^\w -]", "", h[1].lower()).replace(" ", "-") for h in headings if h}


def find_links(root: Path) -> Iterator[tuple[Path, int, Path, str]]:
    """Yield the file and line of each link, the folder that it is relative to, and its target."""
    for page in sorted(page for pattern in PAGES for page in root.glob(pattern)):
        for number, line in prose_of(page):
            for target in re.findall(r"\]\(([^)]+)\)", re.sub(r"`[^`]*`", "", line)):
                if not re.match(r"[a-z]+:", target):
                    yield page, number, page.parent, target
    for file in sorted(file for folder in CODE for file in (root / folder).rglob("*")):
        if file.is_file():
            for number, line in enumerate(file.read_text(errors="replace").splitlines(), 1):
                for target in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", line):
                    yield file, number, root, target


def main() -> int:
    root = Path(sys.argv[1])
    links = list(find_links(root))
    broken = 0
    for file, number, folder, target in links:
        path, _, anchor = target.partition("#")
        page = folder / path if path else file
        if not page.exists() or (anchor and anchor not in anchors_of(page)):
            print(f"{file.relative_to(root)}:{number}: error: {target} does not exist")
            broken += 1
    print(f"{len(links)} links, {broken} broken")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
