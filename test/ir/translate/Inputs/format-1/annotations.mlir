!Struct = !spirv.struct<spvx.Struct, (f32, f32)>
spirv.module Logical GLSL450 requires #spirv.vce<v1.4, [Shader], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.DecorationGroup"() {relaxed_precision, sym_name = "spvx.DecorationGroup"} : () -> ()
  "spirv.x.declare"() {spvx.name = "real", subject = f32} : () -> ()
  "spirv.x.declare"() {spvx.annotations = [["MemberName", 1, "only this member"], ["GroupMemberDecorate", @spvx.DecorationGroup, 19, 1, 1], ["GroupMemberDecorate", @spvx.DecorationGroup, 19, 3, 0]], subject = !Struct} : () -> ()
  "spirv.x.Constant"() {args = [7 : i32], sym_name = "seven", type = i32} : () -> ()
  spirv.GlobalVariable @twice {spvx.annotations = [["Name", "again"], ["DecorateString", "UserSemantic", "COLOR"], ["GroupDecorate", @spvx.DecorationGroup, 18, 2]]} : !spirv.ptr<!Struct, Private>
  spirv.GlobalVariable @twice_1 {spvx.annotations = [["DecorateId", "UniformId", 3 : i32]], spvx.name = "twice"} : !spirv.ptr<!Struct, Private>
  spirv.func @entry() "None" attributes {spvx.name = "function"} {
    %twice_addr = spirv.mlir.addressof @twice : !spirv.ptr<!Struct, Private>
    "spirv.x.label"() {spvx.name = "start"} : () -> ()
    %0 = spirv.Load "Private" %twice_addr {spvx.annotations = [["GroupDecorate", @spvx.DecorationGroup, 18, 1]]} : !Struct
    %part = spirv.CompositeExtract %0[0 : i32] : !Struct
    "spirv.x.annotate"(%part) {spvx.name = "part"} : (f32) -> ()
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @entry, @twice
  "spirv.x.EntryPoint"() {args = ["GLCompute", @entry, "second", @twice]} : () -> ()
  "spirv.x.ExecutionModeId"() {args = [@entry, "LocalSizeId", @seven, 7 : i32, 7 : i32]} : () -> ()
}
