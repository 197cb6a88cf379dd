#!/usr/bin/env python3
"""Write the C++ tables behind src/spirv/binary/Grammar.h from SPIRV-Headers' JSON grammars."""

import argparse
import json
from pathlib import Path
from typing import Any

from traits import describe

Json = dict[str, Any]

# The grammar files do not state the name by which a module imports them. Each entry is
# (import name, op prefix, candidate files); the first file that is installed is used.
EXTENDED_SETS = [
    ("GLSL.std.450", "GL", ["glsl.std.450"]),
    ("OpenCL.std", "CL", ["opencl.std.100"]),
    ("DebugInfo", "DebugInfo", ["debuginfo"]),
    ("OpenCL.DebugInfo.100", "CLDebug", ["opencl.debuginfo.100"]),
    (
        "NonSemantic.Shader.DebugInfo",
        "Debug",
        ["nonsemantic.shader.debuginfo", "nonsemantic.shader.debuginfo.100"],
    ),
    ("NonSemantic.DebugPrintf", "Printf", ["nonsemantic.debugprintf"]),
    ("NonSemantic.DebugBreak", "Break", ["nonsemantic.debugbreak"]),
    ("NonSemantic.ClspvReflection", "Clspv", ["nonsemantic.clspvreflection"]),
    ("NonSemantic.VkspReflection", "Vksp", ["nonsemantic.vkspreflection"]),
    ("SPV_AMD_gcn_shader", "AMDGcn", ["spv-amd-gcn-shader"]),
    ("SPV_AMD_shader_ballot", "AMDBallot", ["spv-amd-shader-ballot"]),
    (
        "SPV_AMD_shader_explicit_vertex_parameter",
        "AMDVertex",
        ["spv-amd-shader-explicit-vertex-parameter"],
    ),
    ("SPV_AMD_shader_trinary_minmax", "AMDMinMax", ["spv-amd-shader-trinary-minmax"]),
    ("TOSA.001000.1", "TOSA", ["tosa.001000.1"]),
    ("Arm.MotionEngine.100", "ArmMotion", ["arm.motion-engine.100"]),
]

LITERAL_ENCODINGS = {
    "LiteralString": "String",
    "LiteralFloat": "Float",
    "LiteralContextDependentNumber": "TypedNumber",
    "LiteralExtInstInteger": "ExtendedOpcode",
    "LiteralSpecConstantOpInteger": "NestedOpcode",
}
QUANTIFIERS = {"": "One", "?": "Optional", "*": "Many"}

# The specification lists the instructions that end a block; the grammar does not mark them.
TERMINATORS = {
    "Branch",
    "BranchConditional",
    "Switch",
    "Return",
    "ReturnValue",
    "Kill",
    "Unreachable",
    "TerminateInvocation",
    "IgnoreIntersectionKHR",
    "TerminateRayKHR",
    "EmitMeshTasksEXT",
    "AbortKHR",
}


def role(name: str, instruction: Json) -> str:
    """Classify a core instruction as binary::Role does."""
    if name in TERMINATORS:
        return "Terminator"
    if name.startswith("Type") and name != "TypeForwardPointer":
        return "Type"
    if name.startswith(("Constant", "SpecConstant")):
        return "Constant"
    return "Annotation" if instruction.get("class") == "Annotation" else "Other"


class Tables:
    """Flat arrays whose entries refer to one another by address."""

    def __init__(self) -> None:
        self.kinds: list[str] = []
        self.enumerants: list[str] = []
        self.operands: list[str] = []
        self.instructions: list[str] = []
        self.sets: list[str] = []
        self.core_kinds: dict[str, int] = {}
        self.core_indices: dict[int, int] = {}

    @staticmethod
    def append(table: list[str], name: str, rows: list[str]) -> str:
        """Add rows to a table and return the span that covers them."""
        table.extend(rows)
        return f"{{{name} + {len(table) - len(rows)}, {len(rows)}}}" if rows else "{}"

    def add_operands(self, operands: list[Json], kinds: dict[str, int]) -> str:
        """Add a list of operands, less the result and its type."""
        rows = [
            f"{{kKinds + {kinds[o['kind']]}, Quantifier::{QUANTIFIERS[o.get('quantifier', '')]}}}"
            for o in operands
            if o["kind"] not in ("IdResult", "IdResultType")
        ]
        return self.append(self.operands, "kOperands", rows)

    def add_kind(self, kind: Json, kinds: dict[str, int]) -> None:
        """Add an operand kind with its enumerants."""
        category = kind["category"]
        encoding = {
            "Literal": LITERAL_ENCODINGS.get(kind["kind"], "Integer"),
            "Composite": "Pair",
        }.get(category, category)
        rows = []
        for enumerant in sorted(kind.get("enumerants", []), key=lambda e: int(str(e["value"]), 0)):
            parameters = self.add_operands(enumerant.get("parameters", []), kinds)
            for name in [enumerant["enumerant"], *enumerant.get("aliases", [])]:
                rows.append(f'{{"{name}", {enumerant["value"]}U, {parameters}}}')
        enumerants = self.append(self.enumerants, "kEnumerants", rows)
        parts = self.add_operands([{"kind": base} for base in kind.get("bases", [])], kinds)
        self.kinds.append(f'{{"{kind["kind"]}", Encoding::{encoding}, {enumerants}, {parts}}}')

    def add_set(self, name: str, prefix: str, grammar: Json) -> None:
        """Add an instruction set; the core set comes first and has no name."""
        own = grammar.get("operand_kinds", [])
        kinds = self.core_kinds | {k["kind"]: len(self.kinds) + i for i, k in enumerate(own)}
        if not name:
            self.core_kinds = kinds
        for kind in own:
            self.add_kind(kind, kinds)

        # Older grammars repeat an opcode for each of its aliases.
        unique = {i["opcode"]: i for i in reversed(grammar["instructions"])}
        if not name:
            self.core_indices = {opcode: index for index, opcode in enumerate(sorted(unique))}
        rows = []
        for opcode, instruction in sorted(unique.items()):
            short = instruction["opname"] if name else instruction["opname"].removeprefix("Op")
            operands = instruction.get("operands", [])
            present = {operand["kind"] for operand in operands}
            flags = [
                bool(name) or "IdResultType" in present,
                bool(name) or "IdResult" in present,
            ]
            behavior = (
                describe(f"{prefix}.{short}", "") if name else describe(short, instruction["class"])
            )
            rows.append(
                f'{{"{short}", {opcode}, Role::{"Other" if name else role(short, instruction)}, '
                f"{json.dumps(flags)[1:-1]}, {behavior}, {self.add_operands(operands, kinds)}}}"
            )
        instructions = self.append(self.instructions, "kInstructions", rows)
        self.sets.append(f'{{"{name}", "{prefix}", {instructions}}}')

    def render(self) -> str:
        """Return the tables as C++."""
        text = f"constexpr size_t kCoreKindCount = {len(self.core_kinds)};\n"
        # The opcodes of the specification itself are below 512, and those of extensions far above.
        indices = ", ".join(str(self.core_indices.get(opcode, 0)) for opcode in range(512))
        text += f"constexpr uint16_t kCoreIndices[] = {{{indices}}};\n"
        text += f"extern const OperandKind kKinds[{len(self.kinds)}];\n"
        for declaration, rows in (
            ("OperandSpec kOperands", self.operands),
            ("Enumerant kEnumerants", self.enumerants),
            ("OperandKind kKinds", self.kinds),
            ("InstructionSpec kInstructions", self.instructions),
            ("InstructionSet kSets", self.sets),
        ):
            text += f"constinit const {declaration}[{len(rows)}] = {{\n"
            text += ",\n".join(rows) + "};\n"
        return text


def main() -> None:
    """Read the grammars in a folder and write the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("grammars", type=Path, help="the folder spirv/unified1")
    parser.add_argument("output", type=Path)
    args = parser.parse_args()

    core = json.loads((args.grammars / "spirv.core.grammar.json").read_bytes())
    tables = Tables()
    tables.add_set("", "", core)
    for name, prefix, stems in EXTENDED_SETS:
        paths = [args.grammars / f"extinst.{stem}.grammar.json" for stem in stems]
        if installed := next((path for path in paths if path.exists()), None):
            tables.add_set(name, prefix, json.loads(installed.read_bytes()))

    version = f"{core['major_version']}.{core['minor_version']} revision {core['revision']}"
    args.output.write_text(f'constexpr std::string_view kVersion = "{version}";\n{tables.render()}')


if __name__ == "__main__":
    main()
