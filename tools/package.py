#!/usr/bin/env python3
"""Make an archive of a build that needs nothing but a C library. `tools/dev package` runs this."""

import argparse
import json
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

# Where the programs look for what the archive carries: see src/support/Prefix.h.
CARRIED = "libexec/spv-roundtrip"
# Where `capture` looks for its Vulkan layer.
LAYER = "lib/spv-roundtrip"
# The parts of glibc, which must be the machine's own.
C_LIBRARY = re.compile(r"(ld-linux.*|lib(c|m|dl|pthread|rt|resolv|util))\.so")
# The Debian packages whose code is compiled into the programs.
LINKED_IN = [
    "libcli11-dev",
    "libfmt-dev",
    "libmlir-22-dev",
    "libspirv-cross-c-shared-dev",
    "libstb-dev",
    "llvm-22-dev",
    "nlohmann-json3-dev",
    "libstdc++6",
]
CONDA_LINKED_IN = ["libvulkan-headers", "spirv-headers"]


def output_of(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def libraries_of(binary: Path) -> dict[str, Path]:
    """The libraries that a file loads, directly or not, by the names that it asks for."""
    found = re.findall(r"^\s*(\S+) => (.+?)(?: \(0x|$)", output_of("ldd", binary), re.MULTILINE)
    return {name: Path(path) for name, path in found if not C_LIBRARY.match(name)}


class Archive:
    """The tree to be packed, and the packages that its files come from."""

    def __init__(self, root: Path, prefix: Path) -> None:
        self.root = root
        self.prefix = prefix
        self.conda = [json.loads(each.read_bytes()) for each in prefix.glob("conda-meta/*.json")]
        self.conda_used = set(CONDA_LINKED_IN)
        self.debian_used = set(LINKED_IN)

    def add_binary(self, source: Path, place: str, search_path: str) -> None:
        target = self.root / place
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, target)
        output_of("llvm-strip-22", "--strip-unneeded", target)
        # The runner loads the machine's own drivers, which must find the machine's libraries.
        if libraries_of(source):
            output_of("patchelf", "--set-rpath", search_path, target)
        else:
            output_of("patchelf", "--remove-rpath", target)

    def carry(self, source: Path, place: str) -> None:
        """Add a file of another project, unless one of that name is there."""
        if (self.root / CARRIED / place).exists():
            return
        self.add_binary(source, f"{CARRIED}/{place}", "$ORIGIN/../lib")
        real = source.resolve()
        if real.is_relative_to(self.prefix):
            name = str(real.relative_to(self.prefix))
            self.conda_used.update(each["name"] for each in self.conda if name in each["files"])
        else:
            owner = output_of("dpkg-query", "--search", f"*/{real.parent.name}/{real.name}")
            self.debian_used.add(owner.split(":")[0])

    def carry_libraries(self, binary: Path) -> None:
        for name, path in libraries_of(binary).items():
            # Where both have a library, the prefix's is the newer, and serves all.
            newer = self.prefix / "lib" / name
            self.carry(newer if newer.exists() else path, f"lib/{name}")

    def carry_from_prefix(self, place: str) -> None:
        self.carry(self.prefix / place, place)
        self.carry_libraries(self.prefix / place)

    def add_lavapipe(self) -> None:
        self.carry_from_prefix("lib/libvulkan_lvp.so")
        (source,) = self.prefix.glob("share/vulkan/icd.d/lvp_icd*.json")
        manifest = json.loads(source.read_bytes())
        manifest["ICD"]["library_path"] = "../../../lib/libvulkan_lvp.so"
        target = self.root / CARRIED / source.relative_to(self.prefix)
        target.parent.mkdir(parents=True)
        target.write_text(json.dumps(manifest, indent=2))

    def add_licences(self) -> None:
        folder = self.root / "share/licenses/spv-roundtrip"
        for name in self.debian_used:
            (folder / name).mkdir(parents=True)
            shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
        # Debian's copyright files refer to these.
        shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
        for package in self.conda:
            if package["name"] not in self.conda_used:
                continue
            texts = [self.prefix / f for f in package["files"] if f.startswith("share/licenses/")]
            texts += Path(package["extracted_package_dir"], "info/licenses").rglob("*")
            if not texts:
                sys.exit(f"error: the licence of {package['name']} is not in conda's package cache")
            own = folder / f"{package['name']}-{package['version']}"
            own.mkdir()
            (own / "SPDX").write_text(package["license"] + "\n")
            for text in filter(Path.is_file, texts):
                shutil.copy(text, own / str(text).rpartition("/licenses/")[2].replace("/", "-"))


def main() -> None:
    parser = argparse.ArgumentParser(prog="tools/dev package", description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--prefix", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--small", action="store_true", help="without lavapipe and the CPU tools")
    parser.add_argument("-o", "--output", type=Path, help="the folder to write to (default: build)")
    args = parser.parse_args()
    if not args.prefix:
        sys.exit("error: an archive needs the conda-forge packages; put micromamba on the PATH")

    programs = ["spv-roundtrip", "spv-roundtrip-runner", "spv-roundtrip-opt"]
    programs += [] if args.small else ["spv-roundtrip-cpu"]
    version = re.split(r"[\s+]", output_of(args.build / "bin/spv-roundtrip", "--version"))[1]
    name = f"spv-roundtrip-{version}-linux-{platform.machine()}{'-small' if args.small else ''}"
    with tempfile.TemporaryDirectory() as scratch:
        archive = Archive(Path(scratch, name), Path(args.prefix).resolve())
        output_of(
            "cmake", "--install", args.build, "--component", "manual", "--prefix", archive.root
        )
        for program in programs:
            source = args.build / "bin" / program
            archive.add_binary(source, f"bin/{program}", f"$ORIGIN/../{CARRIED}/lib")
            archive.carry_libraries(source)
        layer = f"{LAYER}/libspv-roundtrip-layer.so"
        archive.add_binary(args.build / layer, layer, "")
        shutil.copy(args.build / LAYER / "spv-roundtrip-layer.json", archive.root / LAYER)
        archive.carry_from_prefix("lib/libvulkan.so.1")
        archive.carry_from_prefix("bin/spirv-reduce")
        if not args.small:
            archive.add_lavapipe()
        archive.add_licences()
        file = (args.output or args.build) / f"{name}.tar.gz"
        file.parent.mkdir(parents=True, exist_ok=True)
        output_of("tar", "--owner=0", "--group=0", "-czf", file, "-C", scratch, name)
    print(file)


if __name__ == "__main__":
    main()
