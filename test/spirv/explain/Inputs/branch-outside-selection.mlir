// The branch of line 5 is in no spirv.mlir.selection.
spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {
  spirv.func @main() "None" {
    %c = spirv.Constant true
    spirv.BranchConditional %c, ^yes, ^no
  ^yes:
    spirv.Return
  ^no:
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
