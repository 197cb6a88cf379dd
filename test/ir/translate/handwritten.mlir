// Export takes the dialect as people and upstream's passes write it.
// RUN: spv-roundtrip export %s -o %t.spv && spirv-dis --no-indent %t.spv | FileCheck %s

// CHECK: OpExtInstImport "GLSL.std.450"
// CHECK-DAG: OpDecorate %[[BLOCK:.*]] Block
// CHECK-DAG: OpDecorate %count SpecId 3
// CHECK-DAG: OpDecorate %buffer Restrict
// CHECK-DAG: OpDecorate %[[SUM:.*]] NoContraction
// CHECK: OpTypeInt 32 0
// CHECK-NOT: OpTypeInt 32 0
// CHECK: OpTypeForwardPointer
// CHECK: OpSpecConstantOp %uint IAdd %count %count
// A variable moves to the entry, and its initializer stays behind as a store.
// CHECK: %main = OpFunction
// CHECK-NEXT: OpLabel
// CHECK-NEXT: %[[LOCAL:.*]] = OpVariable %_ptr_Function_float Function{{$}}
// A selection inside a loop header splits it.
// CHECK: OpLoopMerge
// CHECK-NEXT: OpBranch
// CHECK: OpSelectionMerge
// Two edges to one block with different values need a block in between.
// CHECK: OpPhi %float %float_1 %{{.*}} %float_2
// CHECK: OpStore %[[LOCAL]] %float_1
// CHECK: %[[SUM]] = OpFAdd
!buffer = !spirv.ptr<!spirv.struct<(!spirv.rtarray<f32, stride=4> [0])>, StorageBuffer>
!node = !spirv.struct<node, (!spirv.ptr<!spirv.struct<node>, PhysicalStorageBuffer> [0], ui32 [8])>
spirv.module PhysicalStorageBuffer64 GLSL450 requires
    #spirv.vce<v1.3, [Shader, PhysicalStorageBufferAddresses], [SPV_KHR_physical_storage_buffer]> {
  spirv.GlobalVariable @copy initializer(@count) : !spirv.ptr<i32, Private>
  spirv.SpecConstant @count spec_id(3) = 4 : i32
  spirv.GlobalVariable @buffer bind(0, 0) {restrict} : !buffer
  spirv.GlobalVariable @list : !spirv.ptr<!node, PushConstant>
  spirv.func @main() "None" {
    %zero = spirv.Constant 0 : i32
    %one = spirv.Constant 1.0 : f32
    %two = spirv.Constant 2.0 : f32
    %count = spirv.mlir.referenceof @count : i32
    %limit = spirv.SpecConstantOperation wraps "spirv.IAdd"(%count, %count) : (i32, i32) -> i32
    spirv.mlir.loop {
      spirv.Branch ^header(%zero : i32)
    ^header(%i: i32):
      %more = spirv.ULessThan %i, %limit : i32
      %x = spirv.mlir.selection -> f32 {
        spirv.BranchConditional %more, ^out(%one : f32), ^out(%two : f32)
      ^out(%chosen: f32):
        spirv.mlir.merge %chosen : f32
      }
      spirv.BranchConditional %more, ^body, ^done
    ^body:
      %local = spirv.Variable init(%one) : !spirv.ptr<f32, Function>
      %table = spirv.Constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32> : !spirv.array<2 x !spirv.array<2 x f32>>
      %y = spirv.CompositeExtract %table[1 : i32, 0 : i32] : !spirv.array<2 x !spirv.array<2 x f32>>
      %root = spirv.GL.Sqrt %y : f32
      %sum = spirv.FAdd %x, %root {no_contraction} : f32
      %base = spirv.mlir.addressof @buffer : !buffer
      %slot = spirv.AccessChain %base[%zero, %i] : !buffer, i32, i32 -> !spirv.ptr<f32, StorageBuffer>
      spirv.Store "StorageBuffer" %slot, %sum : f32
      %next = spirv.IAdd %i, %count : i32
      spirv.Branch ^header(%next : i32)
    ^done:
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
