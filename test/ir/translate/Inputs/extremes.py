"""Prints an input at or past one of the translator's limits.

usage: extremes.py KIND N
"""

import sys

PREAMBLE = """\
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%true = OpConstantTrue %bool
%t0 = OpTypeInt 32 0
%c0 = OpConstant %t0 1"""
MAIN = "%main = OpFunction %void None %fn\n%entry = OpLabel"
END = "OpReturn\nOpFunctionEnd"
MODULE = "spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {"
FUNCTION = 'spirv.func @main(%c: i1) "None" {'


def loops(n):
    """Loops nested N deep."""
    yield from (PREAMBLE, MAIN, "OpBranch %h0")
    for i in range(n):
        yield f"%h{i} = OpLabel\nOpLoopMerge %m{i} %k{i} None"
        yield f"OpBranchConditional %true %h{i + 1} %m{i}"
    yield f"%h{n} = OpLabel"
    for i in reversed(range(n)):
        yield f"OpBranch %k{i}\n%k{i} = OpLabel\nOpBranch %h{i}\n%m{i} = OpLabel"
    yield END


def rows(n):
    """A constant of N x N x N elements whose rows are all the same."""
    yield from (PREAMBLE, f"%n = OpConstant %t0 {n}")
    for i in range(3):
        yield f"%t{i + 1} = OpTypeArray %t{i} %n"
        yield f"%c{i + 1} = OpConstantComposite %t{i + 1}" + f" %c{i}" * n
    yield from (MAIN, "%x = OpCopyObject %t3 %c3", END)


def signatures(n):
    """Function types nested N deep, each with three of the one before. Not valid."""
    yield PREAMBLE
    for i in range(n):
        yield f"%t{i + 1} = OpTypeFunction %t{i} %t{i} %t{i}"
    yield from (MAIN, f"%x = OpCopyObject %t{n} %c0", END)


def exits(n):
    """A switch whose N cases each leave a selection for a block of their own. Not valid."""
    yield from (PREAMBLE, MAIN, "OpSwitch %c0 %head" + "".join(f" {i} %e{i}" for i in range(n)))
    yield "%head = OpLabel\nOpSelectionMerge %m None"
    yield "OpSwitch %c0 %m" + "".join(f" {i} %e{i}" for i in range(n))
    yield from (f"%e{i} = OpLabel\nOpReturn" for i in range(n))
    yield from ("%m = OpLabel", END)


def passed(n):
    """N cases that pass no value to a region's end, and one that breaks a loop with N phis."""
    yield from (PREAMBLE, MAIN, "OpBranch %h\n%h = OpLabel\nOpLoopMerge %m %k None")
    yield "OpBranch %s\n%s = OpLabel\nOpSelectionMerge %k0 None"
    yield "OpSwitch %c0 %break" + "".join(f" {i} %k0" for i in range(n))
    yield "%break = OpLabel\nOpBranch %m\n%k0 = OpLabel\nOpBranch %k"
    yield "%k = OpLabel\nOpBranch %h\n%m = OpLabel"
    yield from (f"%p{i} = OpPhi %t0 %c0 %break" for i in range(n))
    yield END


def regions(n):
    """MLIR: selections nested N deep."""
    yield from (MODULE, FUNCTION)
    yield from ["spirv.mlir.selection { spirv.BranchConditional %c, ^in, ^out ^in:"] * n
    yield from ["spirv.Branch ^out ^out: spirv.mlir.merge }"] * n
    yield "spirv.Return } }"


def arrays(n):
    """MLIR: an array type nested N deep."""
    yield MODULE
    yield f"spirv.GlobalVariable @v : !spirv.ptr<{'!spirv.array<1 x ' * n}f32{'>' * n}, Private> }}"


def splat(n):
    """MLIR: a constant of N x N x N equal elements."""
    yield from (MODULE, FUNCTION)
    array = f"!spirv.array<{n} x " * 3 + "i32>>>"
    yield f"%0 = spirv.Constant dense<1> : tensor<{n}x{n}x{n}xi32> : {array}"
    yield f"%1 = spirv.CompositeExtract %0[0 : i32, 0 : i32, 0 : i32] : {array}"
    yield "spirv.Return } }"


print(*globals()[sys.argv[1]](int(sys.argv[2])), sep="\n")
