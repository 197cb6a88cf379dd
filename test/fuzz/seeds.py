"""Makes a fuzz target's first inputs, from the project's tests and from ../shared if it is there.

The project's programs and `mlir-opt` must be on the PATH.
"""

import re
import struct
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

LARGEST = 32768
ROOT = Path(__file__).resolve().parents[2]
SHARED = ROOT.parent / "shared"
STAGES = (".comp", ".frag", ".vert", ".geom", ".tesc", ".tese", ".spvasm")


def files(folder, *suffixes):
    return sorted(path for path in folder.rglob("*") if path.suffix in suffixes)


def output(*command, source=b""):
    """Empty if the command fails, as it does for the tests of errors."""
    done = subprocess.run(command, input=source, capture_output=True)
    return b"" if done.returncode else done.stdout


def own_texts():
    for path in files(ROOT / "test", *STAGES):
        if "corpus" not in path.relative_to(ROOT).parts:  # Those are made to hang glslang.
            yield output("spv-roundtrip", "import", path, "-o", "-")
    yield from map(Path.read_bytes, files(ROOT / "test/ir/translate", ".mlir"))


def shared_modules():
    """Every fourth shader of the public sets: plain, optimized and with debug information."""
    folder = ROOT / "build-fuzz/modules"
    if SHARED.exists() and not folder.exists():
        output(sys.executable, ROOT / "test/Inputs/corpora.py", SHARED, folder, "4")
    return [path for path in files(folder, ".spv") if path.stat().st_size <= 4096]


def deserialize():
    for text in own_texts():
        yield output("spv-roundtrip", "export", "--no-validate", "-", "-o", "-", source=text)
    yield from map(Path.read_bytes, shared_modules())


def serialize():
    shared = (output("spv-roundtrip", "import", "--no-validate", path) for path in shared_modules())
    for number, text in enumerate([*own_texts(), *shared]):
        yield text
        if number % 5 == 0:
            yield output("mlir-opt", "--mlir-print-op-generic", source=text)


def amber():
    return map(Path.read_bytes, files(ROOT / "test", ".amber") + files(SHARED / "amber", ".amber"))


def bundle():
    """Of scripts, whose plans are stored. See Bundle.cpp for the form. Pictures are made small."""
    inputs = files(ROOT / "test", ".amber") + files(SHARED / "amber/language", ".amber")[::2]
    for path in inputs:
        with tempfile.TemporaryDirectory() as scratch:
            source, folder = Path(scratch, path.name), Path(scratch, "bundle")
            text = re.sub(r".*FRAMEBUFFER_SIZE.*", "", path.read_text())
            source.write_text(re.sub(r"(PIPELINE graphics.*)", r"\1\nFRAMEBUFFER_SIZE 8 8", text))
            if not output("spv-roundtrip", "bundle", "--no-glsl", source, "-o", folder):
                continue
            manifest = (folder / "bundle.json").read_bytes().replace(b"shaders/", b"")
            for file in folder.glob("shaders/*"):
                yield manifest + b"<FILE>" + file.name.encode() + b"<FILE>" + file.read_bytes()


def reports():
    yield from map(Path.read_bytes, files(ROOT / "test/check", ".json", ".txt"))
    for options in (["--no-run"], ["--shard", "1/9"], ["--no-run", "--write-expect", "-"]):
        for path in files(ROOT / "test/run/gpu", ".comp", ".frag", ".amber"):
            command = ["spv-roundtrip", path, "absent.comp", *options]
            command += [] if "-" in options else ["--json", "-"]
            yield subprocess.run(command, capture_output=True).stdout


def fossilize():
    """The sample, and its modules and pipelines with each payload inflated for the mutator."""
    archive = (ROOT / "test/capture/Inputs/pipelines.foz").read_bytes()
    yield archive
    at, entries = 16, []
    while at < len(archive):
        digits, size, packing = struct.unpack_from("<40sII", archive, at)
        payload = archive[at + 56 : at + 56 + size]
        at += 56 + size
        if int(digits[8:24], 16) in (4, 6, 7):
            payload = zlib.decompress(payload) if packing == 2 else payload
            entries.append(digits + struct.pack("<4I", len(payload), 1, 0, len(payload)) + payload)
    for first in range(len(entries)):
        yield archive[:16] + b"".join(entries[first : first + 2])


passes = prepare = instrument = deserialize


def make(target, folder):
    made = [seed for seed in globals()[target]() if 0 < len(seed) <= LARGEST]
    folder.mkdir()
    for number, seed in enumerate(made):
        (folder / str(number)).write_bytes(seed)
