"""The reviewed table of what instructions do, which the grammar does not say.

Names are matched here, once, so that C++ decides by binary::Trait and binary::Effect alone. An
instruction that no row names is an ordered, convergent effect.
"""

import re

# A pattern must match a whole name: `SET.Name` for an extended instruction, else `Name`. One that
# starts with `class ` matches the grammar's class in place of the name.
DERIVATIVES = [
    "class Derivative",
    "Image.*ImplicitLod|ImageQueryLod|ImageSampleFootprintNV",
]
GROUP_OPERATIONS = ["class Group", "class Non-Uniform", "AMDBallot[.].*"]
COOPERATIVE = "CooperativeMatrix(MulAdd|Reduce|Convert|Transpose|PerElementOp).*|.*CoopMatQCOM"
COMPARISONS = "(I|Logical|FOrd|FUnord)(Not)?Equal|.*Than(Equal)?"
RAY_STATE = (
    "RayQuery(Get|Is).*|HitObject(Is.*|Get(?!Attributes|IntersectionTriangleVertexPositions).*)"
)

# The first row that matches gives the effect.
EFFECTS = {
    "Ordered": [".*AsyncCopy.*|GroupWaitEvents|AMDGcn[.]Time.*"],
    "Writes": [
        "Store|CopyMemory.*|ImageWrite|TensorWriteARM|Cooperative(Matrix|Vector)Store.*",
        "GL[.](Modf|Frexp)|RayQuery(Initialize|Terminate|Proceed|.*Intersection)KHR",
    ],
    "Reads": [
        "Load|Image(Sparse)?Read|.*AttachmentReadEXT|TensorReadARM",
        "Cooperative(Matrix|Vector)Load.*|CooperativeVectorMatrixMul.*",
        "GL[.]Interpolate.*|AMDVertex[.].*",
        RAY_STATE,
    ],
    "None": [
        "class (Arithmetic|Bit|Composite|Conversion|Relational_and_Logical|Image)",
        "class (Type-Declaration|Constant-Creation)",
        "(GL|AMDMinMax|AMDGcn)[.].*",
        *DERIVATIVES,
        *GROUP_OPERATIONS,
        COOPERATIVE,
        ".*AccessChain.*|.*ArrayLength(KHR)?|.*ImageTexelPointer.*|BufferPointerEXT",
        "Undef|Nop|Phi|ExpectKHR|CooperativeMatrixLength.*|IsHelperInvocationEXT",
        "Fragment(Mask)?FetchAMD|FetchMicroTriangle.*|FDot.*VALVE|TensorQuerySizeARM",
        "(Create)?Tensor(Layout|View).*NV|Convert(UTo.*|.*ToU)(KHR|NV)",
    ],
}

TRAITS = {
    "Convergent": [
        *DERIVATIVES,
        *GROUP_OPERATIONS,
        COOPERATIVE,
        "CooperativeMatrix(Load|Store).*|IsHelperInvocationEXT",
    ],
    "TakesDerivatives": DERIVATIVES,
    "QuadOperation": ["GroupNonUniformQuad.*"],
    "Atomic": ["class Atomic"],
    "AccessChain": ["(Untyped)?(InBounds)?(Ptr)?AccessChain(KHR)?"],
    "HasElementIndex": ["(Untyped)?(InBounds)?PtrAccessChain(KHR)?"],
    "Untyped": ["(Type)?Untyped.*"],
    "Variable": ["Variable|UntypedVariableKHR"],
    "PointerType": ["TypePointer|TypeUntypedPointerKHR"],
    "DescriptorType": [
        "Type(Image|Sampler|SampledImage|AccelerationStructure.*|TensorARM|BufferEXT)"
    ],
    "CooperativeMatrixType": ["TypeCooperativeMatrix.*"],
    "Replicates": [".*Replicate.*"],
    "ImageAccess": [
        "Image(Sparse)?(Sample(Proj)?(Dref)?..plicitLod|Fetch|(Dref)?Gather|Read|Write)"
    ],
    "ComparesDepth": ["Image.*Dref.*"],
    "Projects": ["Image.*Proj.*"],
    "CallsShaders": [
        "Trace.*|ExecuteCallable.*|ReportIntersection.*|HitObject.*(Trace|Execute).*",
    ],
    "TakesPayloadByLocation": ["Trace(Motion)?NV|ExecuteCallableNV"],
    "ChangesInvocations": ["DemoteToHelperInvocation.*|.*Reorder.*"],
    "EmitsVertex": ["Emit(Stream)?Vertex"],
    "EndsWithOutputs": ["(IgnoreIntersection|TerminateRay).*"],
    "PlainAccessChain": ["(InBounds)?AccessChain"],
    "UntypedAccessChain": ["Untyped(InBounds)?AccessChainKHR"],
    "BasicType": ["Type(Void|Bool|Int|Float|Vector|Matrix)"],
    "Specializable": ["SpecConstant.*"],
    "DecoratesMember": ["MemberDecorate.*"],
    "GroupsDecorations": ["DecorationGroup|Group(Member)?Decorate"],
    "MovesComponents": ["class Composite"],
    "RelationalOrLogical": ["class Relational_and_Logical"],
    "Compares": [COMPARISONS],
    "OrdersOperands": [".*(Than(Equal)?|Min|Max|Clamp)"],
    "DividesIntegers": ["[SU](Div|Mod)|SRem"],
    "Shifts": ["Shift.*"],
    "FloatArithmetic": [
        "F(Negate|Add|Sub|Mul|Div|Rem|Mod)",
        "(Vector|Matrix)Times.*|OuterProduct|Dot",
    ],
    "ConvertsNumber": ["Convert(FTo[SU]|[SU]ToF)|[SUF]Convert|QuantizeToF16"],
    "Packs": ["GL[.]Pack.*"],
    "CorrectlyRounded": [
        "F(Add|Sub|Mul|Negate)|(Vector|Matrix)TimesScalar|OuterProduct",
        "Bitcast|Convert(FTo[SU]|[SU]ToF)|IsNan|IsInf",
        "GL[.](FAbs|FSign|Floor|Ceil|Trunc|RoundEven|FMin|FMax|Step)",
        COMPARISONS,
    ],
    "ImageOperation": ["Image(?!TexelPointer|SparseTexelsResident).*"],
    "Gathers": ["Image.*Gather"],
    "SubgroupOperation": ["GroupNonUniform.*"],
    "ReducesSubgroup": ["GroupNonUniform([IF](Add|Mul)|[SUF](Min|Max)|(Bitwise|Logical).*)"],
    "UsesHitObject": ["HitObject.*"],
    "CooperativeMatrixLength": ["CooperativeMatrixLength.*"],
}

# Those of these that have no effect and are not convergent are pure.
COMPUTATIONS = [
    "class (Arithmetic|Bit|Composite|Conversion|Relational_and_Logical)",
    "(InBounds)?(Ptr)?AccessChain|(GL|AMDMinMax)[.].*",
]

# The operand through which an instruction writes, where that is not the first.
WRITTEN_OPERANDS = {"GL.Modf": 1, "GL.Frexp": 1}
# The ordered effects that write through their first operand.
ORDERED_WRITES = ["Atomic(?!Load).*", "CooperativeVector.*AccumulateNV"]


def matches(patterns: list[str], name: str, group: str) -> bool:
    """Tell whether any pattern names the instruction or its class."""
    return any(re.fullmatch(p, f"class {group}" if p[:6] == "class " else name) for p in patterns)


def describe(name: str, group: str) -> str:
    """Return the members `isPure`, `effect`, `written` and `traits` of an InstructionSpec."""
    effect = next((key for key, rows in EFFECTS.items() if matches(rows, name, group)), "Ordered")
    writes = effect == "Writes" or matches(ORDERED_WRITES, name, group)
    written = WRITTEN_OPERANDS.get(name, 0) if writes else -1
    traits = [key for key, rows in TRAITS.items() if matches(rows, name, group)]
    bits = " | ".join(f"bitOf(Trait::{trait})" for trait in traits) or "0"
    is_pure = effect == "None" and "Convergent" not in traits and matches(COMPUTATIONS, name, group)
    return f"{str(is_pure).lower()}, Effect::{effect}, {written}, {bits}"
