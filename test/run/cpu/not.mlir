// Not and LogicalNot are an xor with all ones, for each component of every width and signedness.
// RUN: spv-roundtrip-opt %s --spvx-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @fn{{.*}}_invert
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(-1 : i8)
// CHECK-NEXT: llvm.xor %arg0, %[[ONES]] : i8
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(-1 : i16)
// CHECK-NEXT: llvm.xor %arg1, %[[ONES]] : i16
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(-1 : i16)
// CHECK-NEXT: llvm.xor %arg2, %[[ONES]] : i16
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(-1 : i32)
// CHECK-NEXT: llvm.xor %arg3, %[[ONES]] : i32
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(-1 : i64)
// CHECK-NEXT: llvm.xor %arg4, %[[ONES]] : i64
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(true)
// CHECK-NEXT: llvm.xor %arg5, %[[ONES]] : i1
// CHECK: %[[ONES:.*]] = llvm.mlir.constant(true)
// CHECK-NEXT: llvm.xor %arg6, %[[ONES]] : i1
!all = !spirv.struct<(i8, vector<2xui16>, si32, si64, vector<2xi1>)>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Int8, Int16, Int64], []> {
  spirv.func @invert(%x: !all) -> !all "None" {
    %a = spirv.CompositeExtract %x[0 : i32] : !all
    %b = spirv.CompositeExtract %x[1 : i32] : !all
    %c = spirv.CompositeExtract %x[2 : i32] : !all
    %d = spirv.CompositeExtract %x[3 : i32] : !all
    %e = spirv.CompositeExtract %x[4 : i32] : !all
    %0 = spirv.Not %a : i8
    %1 = spirv.Not %b : vector<2xui16>
    %2 = spirv.Not %c : si32
    %3 = spirv.Not %d : si64
    %4 = spirv.LogicalNot %e : vector<2xi1>
    %y = spirv.CompositeConstruct %0, %1, %2, %3, %4 : (i8, vector<2xui16>, si32, si64, vector<2xi1>) -> !all
    spirv.ReturnValue %y : !all
  }
  spirv.func @main() "None" {
    %x = spirv.Undef : !all
    %y = spirv.FunctionCall @invert(%x) : (!all) -> !all
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
}
