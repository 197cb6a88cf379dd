"""Configures lit. Tests run under bash, with the project's, Khronos' and LLVM's tools on the PATH.

`%root` is the checkout, and `%shared` holds the public test sets (`REQUIRES: shared`).
Files in `cases` and in any `Inputs` folder are data, not tests.
"""

# ruff: noqa: F821 (lit provides `config`)
import os
import shlex
import shutil
import subprocess

import lit.formats

config.name = "spv-roundtrip"
config.test_format = lit.formats.ShTest(execute_external=True)
config.test_source_root = os.path.dirname(__file__)
config.suffixes = [".test", ".spvasm", ".mlir", ".comp", ".frag", ".vert", ".amber"]
config.excludes = ["Inputs", "cases"]
config.environment["PATH"] = os.pathsep.join([*config.tool_dirs, config.environment["PATH"]])
config.substitutions += [
    (
        "%use-simulated-gpu",
        "export VK_DRIVER_FILES=%build/test/run/simulated-gpu.json SIMULATED_GPU_STATE=%t.state "
        "SIMULATED_GPU_DRIVER=%deps/lib/libvulkan_lvp.so && rm -f %t.state",
    ),
    ("%agrees", "%python %root/test/Inputs/agrees.py"),
    ("%rewrites", "bash %root/test/rewrite/cases.sh %s %t"),
    # Runs a command that must exit with 3: nothing has failed, and something is not settled.
    ("%unsettled", """bash -c '"$@"; test $? = 3' -"""),
    ("%toolchain", config.toolchain),
    ("%root", config.project_dir),
    ("%build", os.path.dirname(config.test_exec_root)),
    ("%shared", config.shared_dir),
    ("%deps", config.deps_prefix),
    ("%python", config.python),
]
if os.path.isdir(os.path.join(config.shared_dir, "corpus")):
    config.available_features.add("shared")
if config.deps_prefix:
    config.available_features.add("pinned-deps")
config.available_features.update(
    filter(shutil.which, ("chromium", "dot", "fish", "mandoc", "parallel", "zsh"))
)
# Whether a test can hide folders from the programs that it runs.
hide = "unshare --map-root-user --mount mount -t tmpfs none /mnt"
if subprocess.run(hide.split(), capture_output=True, check=False).returncode == 0:
    config.available_features.add("namespaces")
# The folder into which Mesa's RADV and its DRM shim were unpacked, as docs/building.md describes.
if radv := os.environ.get("SPVRT_RADV"):
    config.available_features.add("radv")
    config.environment["SPVRT_RADV"] = radv
# An FFmpeg that has the Vulkan filters, such as conda-forge's.
if ffmpeg := os.environ.get("SPVRT_FFMPEG"):
    config.available_features.add("ffmpeg")
    config.environment["SPVRT_FFMPEG"] = ffmpeg
if url := os.environ.get("SPVRT_CLONE_URL"):
    config.available_features.add("clone-url")
    config.environment["SPVRT_CLONE_URL"] = url
    config.substitutions.append(("%user-path", shlex.quote(os.environ["PATH"])))
if os.path.exists("/usr/lib/chromium/vk_swiftshader_icd.json"):
    config.available_features.add("swiftshader")
