// What lifting does so that a driver takes no liberty that it did not take with the original.
// RUN: spv-roundtrip import %s | spv-roundtrip-opt --spvx-lift-to-scf -o %t.mlir
// RUN: FileCheck %s < %t.mlir
// RUN: spv-roundtrip compare %s %t.mlir --pin-floats --launches 40
#version 450
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;

// A variable that is written in parts is promoted, and one that may be read first is not.
// CHECK-LABEL: spirv.func @"unwritten("
// CHECK-NOT: spvx.name = "whole"
// CHECK: spirv.Variable {spvx.name = "partial"}
// CHECK-NOT: spvx.name = "whole"
// CHECK: spirv.Variable {spvx.name = "sometimes"}
// CHECK-NOT: spirv.Variable
float unwritten() {
  vec2 whole, partial;
  whole.x = tint.x;
  whole.y = tint.y;
  partial.x = tint.z;
  float sometimes;
  if (tint.w > 0.5) sometimes = tint.x;
  return length(whole) + (partial * 2.0).x + (tint.w > 0.5 ? sometimes : 0.0);
}

// The ends of mix() become literals, for which a driver may have another formula unless it is pinned.
// CHECK-LABEL: spirv.func @"blend("
// CHECK-NOT: spirv.Variable
// CHECK: spirv.GL.FMix
float blend() {
  float low = 0.3, high = 0.8;
  return mix(low, high, tint.x);
}

// What follows an early return goes into the other arm, with no flag.
// CHECK-LABEL: spirv.func @"guarded("
// CHECK: scf.if %{{.*}} -> (f32) {
// CHECK: } else {
// CHECK: scf.if %{{.*}} -> (f32) {
// CHECK: } else {
// CHECK: spirv.FMul
float guarded() {
  if (tint.x < 0.25) return 1.0;
  if (tint.y < 0.25) return 2.0;
  return tint.z * tint.w;
}

// Where it is not needed, a variable still yields its value, and not an undefined one.
// CHECK-LABEL: spirv.func @"stale("
// CHECK-NOT: spirv.Undef
// CHECK: spirv.Return
void stale() {
  float x = tint.x + 1.0;
  if (tint.y > 0.25) {
    if (tint.z > 0.75) return;
    x += 1.0;
  }
  color.w = x * tint.w;
}

void main() {
  color = vec4(unwritten(), blend(), guarded(), 0);
  stale();
}
