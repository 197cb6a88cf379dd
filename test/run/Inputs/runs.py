"""Prints the Vulkan verdicts of a JSON report, a line for each shader."""

import json
import os
import sys

with open(sys.argv[1], encoding="utf-8") as file:
    report = json.load(file)
for shader in report["shaders"]:
    run = shader["checks"]["run"]
    evidence = run.get("evidence", {})
    parts = [f"run {run['status']}"]
    if evidence.get("blocks_total"):
        whole = evidence["blocks_executed"] == evidence["blocks_total"]
        parts.append("all blocks" if whole else "some blocks")
    if "glsl_run" in shader["checks"]:
        parts.append(f"glsl_run {shader['checks']['glsl_run']['status']}")
    parts += [text for text in [run["reason"], *evidence.get("notes", [])] if text]
    print(f"{os.path.basename(shader['path'])}: {', '.join(parts)}")
