// Each form of control flow in SCF, with variables as values.
// RUN: spv-roundtrip import %s | spv-roundtrip-opt --spvx-lift-to-scf -o %t.mlir
// RUN: FileCheck %s --implicit-check-not spirv.Branch --implicit-check-not spirv.Switch \
// RUN:   --implicit-check-not spirv.mlir.loop --implicit-check-not spirv.mlir.selection < %t.mlir
// RUN: spv-roundtrip compare %s %t.mlir
#version 450
#extension GL_EXT_control_flow_attributes : require
layout(push_constant) uniform Settings { int count; };
layout(location = 0) in vec4 tint;
layout(location = 0) out vec4 color;

// The order is that in which main calls them.
// CHECK-LABEL: spirv.func @main
// CHECK: scf.if
// CHECK-NEXT: "spirv.x.exit"() {op = "spirv.Kill"}

// CHECK-LABEL: spirv.func @"counted("
// CHECK-NOT: spirv.Variable
// CHECK: %[[TOTAL:.*]] = scf.for %{{.*}} = %{{.*}} to %{{.*}} step %{{.*}} iter_args(%[[SUM:.*]] = %{{.*}}) -> (vector<2xf32>) : i32 {
// CHECK: %[[NEXT:.*]] = spirv.CompositeInsert %{{.*}}, %[[SUM]][1 : i32]
// CHECK: scf.yield %[[NEXT]]
// CHECK-NEXT: } {spvx.control = ["DontUnroll"]}
// CHECK: scf.for unsigned {{.*}} = %[[TOTAL]])
vec2 counted() {
  vec2 sum = vec2(0);
  [[dont_unroll]] for (int i = 0; i < count; i++)
    sum.y += tint.x * float(i);
  for (uint i = 0u; i <= 4u; i += 2u)
    sum *= 0.5;
  return sum;
}

// CHECK-LABEL: spirv.func @"early("
// CHECK: %[[LOOP:.*]]:{{[0-9]}} = scf.while
// CHECK: scf.condition
// CHECK: %[[RESULT:.*]] = scf.if %[[LOOP]]#{{.*}} -> (f32)
// CHECK: spirv.ReturnValue %[[RESULT]]
float early() {
  float x = tint.y;
  for (int i = 0; i < 6; i++) {
    x = x * 3.0 + 0.125;
    if (x < 1.0) continue;
    if (x > 9.0) return -x;
    if (x > 5.0) break;
  }
  return x * 2.0;
}

// A case that is fallen into follows the switch, under a flag.
// CHECK-LABEL: spirv.func @"cases("
// CHECK: %[[SWITCH:.*]]:2 = scf.index_switch %{{.*}} -> i1, f32
// CHECK: scf.if %[[SWITCH]]#0 -> (f32)
float cases() {
  float x = 1.0;
  switch (int(tint.z * 4.0)) {
  case 0: x = 2.0;
  case 1: x += 3.0; break;
  default: x = tint.w;
  }
  return x;
}

void main() {
  color = vec4(counted(), early(), cases());
  if (tint.w > 0.9) discard;
}
