"""Builds SPIR-V binaries from the public test sets with Khronos' own programs.

usage: corpora.py SHARED OUT [EVERY]

Writes OUT/SET/ENV/NAME.spv for each module that spirv-val accepts. The sets are `plain` (the corpus
as its manifest says), `optimized` (that after spirv-opt -O), `debug` (its GLSL with -gVS) and
`amber` (the shaders in the conformance scripts). With EVERY, only every so-manyth shader is
taken.
"""

import csv
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

AMBER_STAGES = {
    "vertex": "vert",
    "fragment": "frag",
    "compute": "comp",
    "geometry": "geom",
    "tessellation_control": "tesc",
    "tessellation_evaluation": "tese",
    "ray_generation": "rgen",
    "any_hit": "rahit",
    "closest_hit": "rchit",
    "miss": "rmiss",
    "intersection": "rint",
    "callable": "rcall",
}
AMBER_SHADER = re.compile(
    r"^SHADER +(\w+) +\S+ +(GLSL|SPIRV-ASM)(?: +TARGET_ENV +(\S+))? *\n(.*?)^END\b", re.M | re.S
)
# For a script's TARGET_ENV: the Vulkan versions to try, oldest first.
AMBER_ENVS = {"spv1.3": [1], "spv1.4": [2], "spv1.5": [2], "spv1.6": [3]}


def produce(out, kind, env, name, command, source=None):
    """Run a command that writes a module, and keep that if it is valid."""
    path = out / kind / env / f"{name}.spv"
    path.parent.mkdir(parents=True, exist_ok=True)
    validate = ["spirv-val", "--target-env", env, "--scalar-block-layout", path]
    for step, text in (([*command, "-o", path], source), (validate, None)):
        if subprocess.run(step, input=text, capture_output=True).returncode != 0:
            path.unlink(missing_ok=True)
            return None
    return path


def glslang(env, *arguments):
    return ["glslang", "-V", "--amb", "--aml", "--target-env", env, *arguments]


def build_corpus_file(shared, out, row):
    source, env = shared / "corpus" / row["path"], row["target_env"]
    name = row["path"].replace("/", "_")
    is_glsl = source.suffix != ".spvasm"
    command = glslang(env, source) if is_glsl else ["spirv-as", "--target-env", env, source]
    plain = produce(out, "plain", env, name, command)
    if not plain:
        raise RuntimeError(f"{source} does not build")
    optimize = ["spirv-opt", "-O", "--scalar-block-layout", f"--target-env={env}", plain]
    produce(out, "optimized", env, name, optimize)
    if is_glsl:
        produce(out, "debug", env, name, glslang(env, "-gVS", source))


def build_amber_shader(out, name, stage, language, target, text):
    for minor in AMBER_ENVS.get(target, [0, 1, 2]):
        env = f"vulkan1.{minor}"
        if language == "GLSL":
            command = glslang(env, "--stdin", "-S", AMBER_STAGES[stage])
        else:
            command = ["spirv-as", "--target-env", env, "-"]
        if produce(out, "amber", env, name, command, text.encode()):
            return
    print(f"not valid: {name}")


def main():
    shared, out = Path(sys.argv[1]), Path(sys.argv[2])
    every = int(sys.argv[3]) if len(sys.argv) > 3 else 1
    with (shared / "corpus/MANIFEST.tsv").open() as manifest:
        rows = list(csv.DictReader(manifest, delimiter="\t"))
    scripts = shared / "amber/cts"
    shaders = [
        (f"{str(path.relative_to(scripts)).replace('/', '_')}.{index}", *match.groups())
        for path in sorted(scripts.rglob("*.amber"))
        for index, match in enumerate(AMBER_SHADER.finditer(path.read_text()))
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [pool.submit(build_corpus_file, shared, out, row) for row in rows[::every]]
        jobs += [pool.submit(build_amber_shader, out, *shader) for shader in shaders[::every]]
    for job in jobs:
        job.result()


if __name__ == "__main__":
    main()
