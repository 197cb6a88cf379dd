!Pointer = !spirv.struct<spvx.Pointer, ()>
spirv.module Physical64 OpenCL requires #spirv.vce<v1.2, [Addresses, Kernel, Linkage, Vector16], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.ExtInstImport"() {args = ["OpenCL.std"], sym_name = "spvx.ExtInstImport"} : () -> ()
  "spirv.x.TypePointer"() {args = ["CrossWorkgroup", vector<16xf32>], type = !Pointer} : () -> ()
  spirv.func @spvx.Function(i32 {spvx.annotations = [["Decorate", "FuncParamAttr", "Zext"]]}) -> i1 "DontInline|Pure" attributes {linkage_attributes = #spirv.linkage_attributes<linkage_name = "spvx.Function", linkage_type = <Import>>, spvx.annotations = [["Decorate", "LinkageAttributes", "outside", "Import"]]}
  spirv.func @spvx.Function_1(%arg0: !Pointer {spvx.annotations = [["Decorate", "Alignment", 64]]}) "None" attributes {spvx.annotations = [["Decorate", "LinkageAttributes", "inside", "Export"]]} {
    %cst1_i32 = spirv.Constant 1 : i32
    %0 = spirv.FunctionCall @spvx.Function(%cst1_i32) : (i32) -> i1
    spirv.BranchConditional %0, ^bb2, ^bb1
  ^bb1:  // 2 preds: ^bb0, ^bb2
    spirv.BranchConditional %0, ^bb2, ^bb3
  ^bb2:  // 2 preds: ^bb0, ^bb1
    %1 = "spirv.x.Load"(%arg0) {args = [unit, "Aligned", 64]} : (!Pointer) -> vector<16xf32>
    %2 = spirv.CL.fabs %1 : vector<16xf32>
    %3 = "spirv.x.CL.fdim"(%1, %2) : (vector<16xf32>, vector<16xf32>) -> vector<16xf32>
    "spirv.x.Store"(%arg0, %3) : (!Pointer, vector<16xf32>) -> ()
    spirv.Branch ^bb1
  ^bb3:  // pred: ^bb1
    spirv.Return
  }
}
