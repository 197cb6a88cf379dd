!Array = !spirv.struct<spvx.Array, ()>
!First = !spirv.struct<First, (!spirv.array<2 x f32>)>
!Pointer = !spirv.struct<spvx.Pointer, ()>
!Second = !spirv.struct<Second, (!spirv.array<2 x f32>)>
spirv.module Logical GLSL450 requires #spirv.vce<v1.3, [Shader], []> attributes {spvx.format = 1 : i32} {
  "spirv.x.declare"() {spvx.length_type = si32, subject = !spirv.array<2 x f32>} : () -> ()
  "spirv.x.TypeArray"() {args = [f32, 2 : si32], type = !Array} : () -> ()
  "spirv.x.declare"() {subject = !First} : () -> ()
  "spirv.x.declare"() {spvx.member_types = [0, !Array], subject = !Second} : () -> ()
  "spirv.x.TypePointer"() {args = ["Function", f32], type = !Pointer} : () -> ()
  spirv.func @main() "None" attributes {spvx.unnamed} {
    %cst0_si32 = spirv.Constant 0 : si32
    %0 = spirv.Variable : !spirv.ptr<!Second, Function>
    %1 = "spirv.x.Variable"() {args = ["Function"]} : () -> !Pointer
    %2 = spirv.AccessChain %0[%cst0_si32, %cst0_si32] : !spirv.ptr<!Second, Function>, si32, si32 -> !spirv.ptr<f32, Function>
    %3 = "spirv.x.AccessChain"(%0, %cst0_si32) : (!spirv.ptr<!Second, Function>, si32) -> !spirv.ptr<!Array, Function>
    "spirv.x.CopyMemory"(%1, %2) : (!Pointer, !spirv.ptr<f32, Function>) -> ()
    spirv.Return
  }
  spirv.EntryPoint "GLCompute" @main
  spirv.ExecutionMode @main "LocalSize", 1, 1, 1
}
