spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {spvx.format = 1 : i32} {
  spirv.func @main() "None" attributes {spvx.unnamed} {
    %true = spirv.Constant true
    %cst1_i32 = spirv.Constant 1 : i32
    %0 = spirv.Undef : i32
    %1 = spirv.mlir.selection -> i32 {
      spirv.BranchConditional %true, ^bb1, ^bb2
    ^bb1:  // pred: ^bb0
      spirv.mlir.selection {
        spirv.BranchConditional %true, ^bb1, ^bb2
      ^bb1:  // pred: ^bb0
        %8 = spirv.ISub %cst1_i32, %cst1_i32 : i32
        "spirv.x.anchor"(%8) {tag = 15 : i64} : (i32) -> ()
        spirv.Return
      ^bb2:  // pred: ^bb0
        spirv.Return
      ^bb3:  // no predecessors
        spirv.mlir.merge
      }
      %3 = "spirv.x.recall"() {tag = 15 : i64} : () -> i32
      %4 = "spirv.x.recall"() {tag = 15 : i64} : () -> i32
      %5 = spirv.IMul %3, %4 : i32
      spirv.Branch ^bb3(%0 : i32)
    ^bb2:  // pred: ^bb0
      %6 = spirv.IAdd %cst1_i32, %cst1_i32 : i32
      spirv.Branch ^bb3(%6 : i32)
    ^bb3(%7: i32):  // 2 preds: ^bb1, ^bb2
      spirv.mlir.merge %7 : i32
    }
    %2 = spirv.BitwiseOr %1, %1 : i32
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
