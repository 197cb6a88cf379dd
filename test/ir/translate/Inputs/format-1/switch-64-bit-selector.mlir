!Struct = !spirv.struct<spvx.Struct, (!spirv.rtarray<i32, stride=4> [0]), Block>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader, Int64], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.declare"() {subject = !Struct} : () -> ()
  spirv.GlobalVariable @spvx.Variable built_in("GlobalInvocationId") : !spirv.ptr<vector<3xi32>, Input>
  spirv.GlobalVariable @spvx.Variable_1 bind(0, 0) : !spirv.ptr<!Struct, StorageBuffer>
  spirv.func @main() "None" attributes {spvx.unnamed} {
    %spvx.Variable_addr = spirv.mlir.addressof @spvx.Variable : !spirv.ptr<vector<3xi32>, Input>
    %spvx.Variable_1_addr = spirv.mlir.addressof @spvx.Variable_1 : !spirv.ptr<!Struct, StorageBuffer>
    %cst0_i32 = spirv.Constant 0 : i32
    %cst3_i64 = spirv.Constant 3 : i64
    %cst32_i32 = spirv.Constant 32 : i32
    %cst40_i32 = spirv.Constant 40 : i32
    %cst10_i32 = spirv.Constant 10 : i32
    %cst20_i32 = spirv.Constant 20 : i32
    %cst30_i32 = spirv.Constant 30 : i32
    %0 = spirv.Load "Input" %spvx.Variable_addr : vector<3xi32>
    %1 = spirv.CompositeExtract %0[0 : i32] : vector<3xi32>
    %2 = spirv.AccessChain %spvx.Variable_1_addr[%cst0_i32, %1] : !spirv.ptr<!Struct, StorageBuffer>, i32, i32 -> !spirv.ptr<i32, StorageBuffer>
    %3 = spirv.Load "StorageBuffer" %2 : i32
    %4 = spirv.UConvert %3 : i32 to i64
    %5 = spirv.BitwiseAnd %4, %cst3_i64 : i64
    %6 = spirv.ShiftLeftLogical %5, %cst32_i32 : i64, i32
    %7 = spirv.BitwiseOr %6, %cst3_i64 : i64
    spirv.mlir.selection {
      spirv.Switch %7 : i64, [
        default: ^bb1,
        3: ^bb2,
        4294967299: ^bb3,
        12884901891: ^bb4
      ]
    ^bb1:  // pred: ^bb0
      spirv.Store "StorageBuffer" %2, %cst40_i32 : i32
      spirv.Branch ^bb5
    ^bb2:  // pred: ^bb0
      spirv.Store "StorageBuffer" %2, %cst10_i32 : i32
      spirv.Branch ^bb5
    ^bb3:  // pred: ^bb0
      spirv.Store "StorageBuffer" %2, %cst20_i32 : i32
      spirv.Branch ^bb5
    ^bb4:  // pred: ^bb0
      spirv.Store "StorageBuffer" %2, %cst30_i32 : i32
      spirv.Branch ^bb5
    ^bb5:  // 4 preds: ^bb1, ^bb2, ^bb3, ^bb4
      spirv.mlir.merge
    }
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main, @spvx.Variable
  spirv.ExecutionMode @main "LocalSize", 64, 1, 1
}
