// With the largest int as its bound, only the call ends this loop, so `count + 1` is no bound for it.
// RUN: spv-roundtrip import %s | spv-roundtrip-opt --spvx-lift-to-scf | FileCheck %s --implicit-check-not scf.for
// CHECK: scf.while
#version 450
layout(push_constant) uniform Settings { int count; };
layout(location = 0) out vec4 color;
void stopAt(int i) { if (i == 3) discard; }
void main() {
  for (int i = 0; i <= count; ++i)
    stopAt(i);
  color = vec4(1);
}
