#version 450
layout(local_size_x = 8) in;
struct Packet { float gain; uint signs[4]; };
layout(binding = 0) readonly buffer S { Packet packets[]; };
layout(binding = 1) writeonly buffer O { float result[]; };
void main() {
  uint lane = gl_LocalInvocationID.x, n = gl_WorkGroupID.x;
  result[n * 8 + lane] = packets[n].gain * float(packets[n].signs[lane]);
}
