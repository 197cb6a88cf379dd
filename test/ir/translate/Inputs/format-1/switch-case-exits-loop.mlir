!Struct = !spirv.struct<spvx.Struct, (!spirv.rtarray<i32, stride=4> [0]), Block>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.declare"() {subject = !Struct} : () -> ()
  spirv.GlobalVariable @spvx.Variable built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @spvx.Variable_1 bind(0, 0) : !spirv.ptr<!Struct, StorageBuffer>
  spirv.func @main() "None" attributes {spvx.unnamed} {
    %false = spirv.Constant false
    %true = spirv.Constant true
    %spvx.Variable_addr = spirv.mlir.addressof @spvx.Variable : !spirv.ptr<vector<3xi32>, Input>
    %spvx.Variable_1_addr = spirv.mlir.addressof @spvx.Variable_1 : !spirv.ptr<!Struct, StorageBuffer>
    %cst0_i32 = spirv.Constant 0 : i32
    %cst3_i32 = spirv.Constant 3 : i32
    %cst1000_i32 = spirv.Constant 1000 : i32
    %cst2_i32 = spirv.Constant 2 : i32
    %cst10_i32 = spirv.Constant 10 : i32
    %0 = spirv.Undef : i32
    %1 = spirv.Load "Input" %spvx.Variable_addr : vector<3xi32>
    %2 = spirv.CompositeExtract %1[0 : i32] : vector<3xi32>
    %3 = spirv.AccessChain %spvx.Variable_1_addr[%cst0_i32, %2] : !spirv.ptr<!Struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %4 = spirv.Load "StorageBuffer" %3 : i32
    %5 = spirv.mlir.loop -> i32 {
      spirv.Branch ^bb1(%cst0_i32, %4 : i32, i32)
    ^bb1(%6: i32, %7: i32):  // 2 preds: ^bb0, ^bb5
      spirv.Branch ^bb2
    ^bb2:  // pred: ^bb1
      %8 = spirv.ShiftRightLogical %4, %6 : i32, i32
      %9 = spirv.BitwiseAnd %8, %cst3_i32 : i32
      %10:5 = spirv.mlir.selection -> i1, i1, i32, i32, i32 {
        spirv.Switch %9 : i32, [
          default: ^bb1,
          3: ^bb2,
          1: ^bb3
        ]
      ^bb1:  // pred: ^bb0
        %16 = spirv.IMul %7, %cst3_i32 : i32
        spirv.Branch ^bb4(%false, %false, %0, %0, %16 : i1, i1, i32, i32, i32)
      ^bb2:  // pred: ^bb0
        %17 = spirv.IAdd %7, %cst1000_i32 : i32
        spirv.Branch ^bb4(%true, %false, %17, %0, %0 : i1, i1, i32, i32, i32)
      ^bb3:  // pred: ^bb0
        spirv.Branch ^bb4(%false, %true, %0, %7, %0 : i1, i1, i32, i32, i32)
      ^bb4(%18: i1, %19: i1, %20: i32, %21: i32, %22: i32):  // 3 preds: ^bb1, ^bb2, ^bb3
        spirv.mlir.merge {spvx.exits = 2 : i32} %18, %19, %20, %21, %22 : i1, i1, i32, i32, i32
      }
      spirv.BranchConditional %10#0, ^bb6(%10#2 : i32), ^bb3
    ^bb3:  // pred: ^bb2
      spirv.BranchConditional %10#1, ^bb5(%10#3 : i32), ^bb4
    ^bb4:  // pred: ^bb3
      %11 = spirv.IAdd %10#4, %6 : i32
      spirv.Branch ^bb5(%11 : i32)
    ^bb5(%12: i32):  // 2 preds: ^bb3, ^bb4
      %13 = spirv.IAdd %6, %cst2_i32 : i32
      %14 = spirv.ULessThan %13, %cst10_i32 : i32
      spirv.BranchConditional %14, ^bb1(%13, %12 : i32, i32), ^bb6(%12 : i32)
    ^bb6(%15: i32):  // 2 preds: ^bb2, ^bb5
      spirv.mlir.merge %15 : i32
    }
    spirv.Store "StorageBuffer" %3, %5 : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @spvx.Variable
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
