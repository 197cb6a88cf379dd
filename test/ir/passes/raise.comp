// Raising gives stock passes something to work on, and leaves what does not mean the same.
// RUN: spv-roundtrip import %s | spv-roundtrip-opt --spvx-lift-to-scf --spvx-raise -o %t.mlir
// RUN: mlir-opt --loop-invariant-code-motion %t.mlir | FileCheck %s
// RUN: spv-roundtrip compare --pin-floats --strict %s %t.mlir
#version 450
layout(local_size_x = 8) in;
layout(push_constant) uniform Settings { int count; float scale; };
layout(binding = 0) buffer Data { vec4 values[8]; float written; };
layout(binding = 1) readonly buffer Table { float first; float table[]; };
layout(binding = 2) volatile readonly buffer Shifting { float shifting; };

// The order is that in which main calls them.
// CHECK-LABEL: spirv.func @"hoisted(
// CHECK-DAG: %[[SCALE:.*]] = spirv.Load "PushConstant" %{{.*}} : f32
// CHECK-DAG: %[[FIRST:.*]] = spirv.Load "StorageBuffer" %{{.*}} : f32
// CHECK: arith.mulf %[[SCALE]], %[[FIRST]]
// CHECK: scf.for {{.*}} -> (f32, i32)
// CHECK-COUNT-3: spirv.Load "StorageBuffer"
// CHECK: scf.yield
float hoisted() {
  float sum = 0.0;
  int odd = 1;
  for (int i = 0; i < count; ++i) {
    sum += scale * first + written + table[0] + shifting;
    odd += 2 * i;
  }
  return sum + float(odd);
}

// CHECK-LABEL: spirv.func @"raised(
// CHECK-DAG: vector.shuffle
// CHECK-DAG: vector.broadcast
// CHECK-DAG: vector.extract
// CHECK-DAG: vector.from_elements
// CHECK-DAG: math.floor
// CHECK-DAG: math.absi
// CHECK-DAG: arith.maxsi
// CHECK-DAG: arith.shrsi
// CHECK-DAG: arith.cmpf olt
// CHECK-DAG: arith.select
vec4 raised(vec4 v, int n) {
  vec4 w = floor(v.wzyx * scale);
  n = max(abs(-n) >> 1, ~n);
  return mix(w, vec4(w.x, n, 1.0, v.y), lessThan(v, w));
}

// CHECK-LABEL: spirv.func @"kept(
// CHECK-DAG: spirv.FMul {{.*}}no_contraction
// CHECK-DAG: spirv.FDiv
// CHECK-DAG: spirv.GL.Sqrt
// CHECK-DAG: spirv.GL.FMin
// CHECK-DAG: spirv.SMod
float kept(float x, int n) {
  precise float square = x * x;
  return min(sqrt(square) / 3.0, float(abs(n) % 5));
}

void main() {
  uint i = gl_LocalInvocationID.x;
  values[i] = vec4(hoisted()) + raised(values[i], count) + kept(values[i].x, count);
}
