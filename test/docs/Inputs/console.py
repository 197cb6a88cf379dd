"""Runs the `console` blocks of Markdown pages, and checks the output that they show.

Usage: console.py CHECKOUT SCRATCH PAGE...

Each `##` section gets one shell, which starts in a stand-in for the checkout. A line that starts
with `$ ` is a command, and the lines after it are all that it prints. There `...` stands for any
text within a line, and on a line of its own for any number of lines. A command must exit with 0,
unless the next one is `echo $?`.
"""

import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Command:
    place: str
    text: str
    shown: list[str] = field(default_factory=list)


def read_sections(page: Path) -> list[list[Command]]:
    """Return the commands of each section that has any."""
    sections: list[list[Command]] = [[]]
    language = None
    for number, line in enumerate(page.read_text().splitlines(), 1):
        commands = sections[-1]
        if line.startswith("```"):
            language = line[3:] if language is None else None
        elif language is None:
            if line.startswith("## "):
                sections.append([])
        elif line.startswith("$ "):
            if language != "console":
                sys.exit(f"{page}:{number}: error: a command outside a console block")
            commands.append(Command(f"{page}:{number}", line[2:]))
        elif language == "console":
            if commands[-1].text.endswith("\\"):
                commands[-1].text += "\n" + line
            else:
                commands[-1].shown.append(line)
    return [commands for commands in sections if commands]


def matches(shown: list[str], output: str) -> bool:
    pattern = "".join(
        r"(?:.*\n)*?"
        if line.strip() == "..."
        else ".*".join(map(re.escape, line.split("..."))) + "\n"
        for line in shown
    )
    return re.fullmatch(pattern, output) is not None


def make_stand_in(checkout: Path, folder: Path) -> None:
    """Copy what the pages read, so that no command can write into the checkout."""
    shutil.rmtree(folder, ignore_errors=True)
    for part in ("docs/library", "shaders", "test/spirv/explain/Inputs", "tools/bench"):
        shutil.copytree(checkout / part, folder / part)
    (folder / "build").mkdir()
    (folder / "build/bin").symlink_to(Path(shutil.which("spv-roundtrip") or "").parent)


def find_fault(commands: list[Command], folder: Path) -> str | None:
    """Run the commands in one shell, and describe the first that is not as the page shows it."""
    script = f'python3() {{ {shlex.quote(sys.executable)} "$@"; }}\n'
    for command in commands:
        # The subshell hands the status on to an `echo $?`.
        script += f"{command.text}\nstatus=$?; printf '\\0%d\\0' $status; (exit $status)\n"
    parts = subprocess.run(
        ["bash", "-c", script],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    ).stdout.split("\0")
    for index, command in enumerate(commands):
        if len(parts) < 2 * index + 2:
            return f"{command.place}: error: the shell ended\n{parts[-1]}"
        output, status = parts[2 * index : 2 * index + 2]
        is_status_shown = index + 1 < len(commands) and commands[index + 1].text == "echo $?"
        if status != "0" and not is_status_shown:
            return f"{command.place}: error: exit status {status}\n$ {command.text}\n{output}"
        if not matches(command.shown, output):
            return f"{command.place}: error: other output\n$ {command.text}\n{output}"
    return None


def main() -> int:
    checkout, scratch, *pages = map(Path, sys.argv[1:])
    has_fault = False
    for page in pages:
        for commands in read_sections(page):
            make_stand_in(checkout, scratch)
            fault = find_fault(commands, scratch)
            print(fault or f"{commands[0].place}: commands that hold: {len(commands)}")
            has_fault |= fault is not None
    return int(has_fault)


if __name__ == "__main__":
    sys.exit(main())
