#!/usr/bin/env python3
"""Write the table behind src/ir/dialect/UpstreamOps.h from MLIR's definition of its SPIR-V ops."""

import argparse
import json
import subprocess
from pathlib import Path
from typing import Any, Optional

Json = dict[str, Any]

SET_PREFIXES = {"GLSL.std.450": "GL", "OpenCL.std": "CL"}

# These mean something else than "one instruction at this place", or name blocks or symbols.
# The translator has code for them.
NOT_IN_TABLE = {
    "Branch",
    "BranchConditional",
    "Switch",
    "Undef",
    "EntryPoint",
    "ExecutionMode",
    "ARM.GraphConstant",
}

# SPIR-V passes these enumerations as the ids of constants.
ENUMS_BY_ID = {"Scope", "MemorySemantics", "CooperativeMatrixLayoutKHR"}

# A declarative assembly format always reads back what it printed. Of the hand-written ones, these
# are known to; the value says whether they also keep attributes that are not the op's own.
HANDWRITTEN_FORMATS = {
    "CompositeExtract": False,
    "CompositeInsert": False,
    "CopyMemory": False,
    "Store": False,
    "GL.FClamp": True,
    "GL.Fma": True,
    "GL.SClamp": True,
    "GL.UClamp": True,
    "IAddCarry": True,
    "ISubBorrow": True,
    "Load": True,
    "SMulExtended": True,
    "UMulExtended": True,
    "Variable": True,
}


def argument_row(records: Json, record: Json, name: str) -> Optional[str]:
    """Describe one operand or attribute of an op, if the table can."""
    classes = record["!superclasses"]
    if "OpVariable" in classes:
        return argument_row(records, records[record["constraint"]["def"]], name)
    codec = "nullptr"
    if "Attr" not in classes:
        kind = "Values" if "Variadic" in classes or "Optional" in classes else "Value"
    else:
        storage = record["storageType"].strip()
        stem = storage.split("::")[-1].removesuffix("Attr")
        while record.get("baseAttr"):
            record = records[record["baseAttr"]["def"]]
        if "EnumAttr" in record["!superclasses"] or "EnumAttrInfo" in record["!superclasses"]:
            kind = "EnumId" if stem in ENUMS_BY_ID else "Enum"
            codec = f"&kCodec<{storage}, ::mlir::spirv::{stem}, ::mlir::spirv::symbolize{stem}>"
        elif stem in ("Integer", "Array", "Type"):
            kind = "Integers" if stem == "Array" else stem
        else:
            return None
    return f'{{"{name}", ArgumentKind::{kind}, {codec}}}'


def main() -> None:
    """Run llvm-tblgen on the installed ops and write the table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tblgen", type=Path)
    parser.add_argument("include", type=Path, help="the folder that holds mlir/")
    parser.add_argument("grammar", type=Path, help="spirv.core.grammar.json")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    source = args.include / "mlir/Dialect/SPIRV/IR/SPIRVOps.td"
    records = json.loads(
        subprocess.check_output([args.tblgen, "--dump-json", "-I", args.include, source])
    )
    core = {
        name: instruction
        for instruction in json.loads(args.grammar.read_bytes())["instructions"]
        for name in [instruction["opname"], *instruction.get("aliases", [])]
    }

    arguments: list[str] = []
    ops: list[str] = []
    for op in (records[name] for name in records["!instanceof"]["SPIRV_Op"]):
        name = op["opName"]
        if prefix := SET_PREFIXES.get(op.get("extendedInstSetName"), ""):
            opcode = op["extendedInstOpcode"]
        elif op["spirvOpName"] in core and "Constant" not in name and name not in NOT_IN_TABLE:
            opcode = core[op["spirvOpName"]]["opcode"]
        else:
            continue
        rows = [argument_row(records, records[a["def"]], n) for a, n in op["arguments"]["args"]]
        if None in rows or op["regions"]["args"] or name.startswith("ARM.Graph"):
            continue
        declarative = bool(op["assemblyFormat"])
        flags = [declarative or name in HANDWRITTEN_FORMATS, HANDWRITTEN_FORMATS.get(name, True)]
        ops.append(
            f'{{"spirv.{name}", "{prefix}", {opcode}, {json.dumps(flags)[1:-1]}, '
            f"{{kArguments + {len(arguments)}, {len(rows)}}}}}"
        )
        arguments += filter(None, rows)

    separator = ",\n"
    args.output.write_text(
        f"constexpr UpstreamArgument kArguments[] = {{\n{separator.join(arguments)}}};\n"
        f"constexpr UpstreamOp kOps[] = {{\n{separator.join(ops)}}};\n"
    )


if __name__ == "__main__":
    main()
