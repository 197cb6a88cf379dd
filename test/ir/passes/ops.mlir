// Our ops are registered: they are verified, and passes know which are free of effects.
// RUN: spv-roundtrip-opt %s --split-input-file --verify-diagnostics --cse | FileCheck %s

// CHECK-COUNT-1: spirv.x.GL.Atan2
// CHECK-NOT: spirv.x.GL.Atan2
// CHECK-COUNT-2: spirv.x.DPdx
spirv.func @f(%x: f32) -> f32 "None" {
  %a = "spirv.x.GL.Atan2"(%x, %x) : (f32, f32) -> f32
  %b = "spirv.x.GL.Atan2"(%x, %x) : (f32, f32) -> f32
  %c = "spirv.x.DPdx"(%a) : (f32) -> f32
  %d = "spirv.x.DPdx"(%b) : (f32) -> f32
  spirv.ReturnValue %d : f32
}

// -----

spirv.func @f() "None" {
  // expected-error@+1 {{has more results than its instruction}}
  %x = "spirv.x.Nop"() : () -> f32
  spirv.Return
}
