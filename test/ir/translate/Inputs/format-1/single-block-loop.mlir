!Struct = !spirv.struct<spvx.Struct, (!spirv.rtarray<i32, stride=4> [0]), Block>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.declare"() {subject = !Struct} : () -> ()
  spirv.GlobalVariable @spvx.Variable built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @spvx.Variable_1 bind(0, 0) : !spirv.ptr<!Struct, StorageBuffer>
  spirv.func @main() "None" attributes {spvx.unnamed} {
    %spvx.Variable_addr = spirv.mlir.addressof @spvx.Variable : !spirv.ptr<vector<3xi32>, Input>
    %spvx.Variable_1_addr = spirv.mlir.addressof @spvx.Variable_1 : !spirv.ptr<!Struct, StorageBuffer>
    %cst0_i32 = spirv.Constant 0 : i32
    %cst15_i32 = spirv.Constant 15 : i32
    %cst4_i32 = spirv.Constant 4 : i32
    %0 = spirv.Load "Input" %spvx.Variable_addr : vector<3xi32>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
    %2 = spirv.AccessChain %spvx.Variable_1_addr[%cst0_i32, %1] : !spirv.ptr<!Struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %3 = spirv.Load "StorageBuffer" %2 : i32
    %4 = spirv.mlir.loop -> i32 {
      spirv.Branch ^bb1(%3, %cst0_i32 : i32, i32)
    ^bb1(%5: i32, %6: i32):  // 2 preds: ^bb0, ^bb2
      "spirv.x.continue"() : () -> ()
      %7 = spirv.BitwiseAnd %5, %cst15_i32 : i32
      %8 = spirv.UGreaterThan %7, %6 : i32
      %9 = spirv.Select %8, %7, %6 : i1, i32
      %10 = spirv.ShiftRightLogical %5, %cst4_i32 : i32, i32
      %11 = spirv.INotEqual %10, %cst0_i32 : i32
      spirv.BranchConditional %11, ^bb2(%10, %9 : i32, i32), ^bb3
    ^bb2(%12: i32, %13: i32):  // pred: ^bb1
      spirv.Branch ^bb1(%12, %13 : i32, i32) {spvx.made_up}
    ^bb3:  // pred: ^bb1
      spirv.mlir.merge %9 : i32
    }
    spirv.Store "StorageBuffer" %2, %4 : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @spvx.Variable
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
