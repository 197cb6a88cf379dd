// `import -g` gives ops the lines of their GLSL, which survive lifting and export.
// RUN: spv-roundtrip import -g %s -o %t.mlir
// RUN: mlir-opt --mlir-print-debuginfo --mlir-print-local-scope %t.mlir | FileCheck %s
// RUN: spv-roundtrip-opt --spvx-lift-to-scf --mlir-print-debuginfo --mlir-print-local-scope %t.mlir | FileCheck %s
// RUN: spv-roundtrip export %t.mlir | spirv-dis | grep -q OpLine
// RUN: spv-roundtrip import %s | not grep 'loc('
#version 450
layout(binding = 0) buffer Data { float x, y; };
void main() {
  // CHECK: spirv.FMul {{.*}}glsl-locations.comp":[[# @LINE + 1]]:
  x *= 3.0;
  // CHECK: spirv.FSub {{.*}}glsl-locations.comp":[[# @LINE + 1]]:
  y -= x;
}
