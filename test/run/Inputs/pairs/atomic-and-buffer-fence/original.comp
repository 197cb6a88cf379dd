#version 460
layout(local_size_x=64) in;
layout(binding=0) readonly buffer A { uint a[]; };
layout(binding=1) writeonly buffer O { uint o[]; };
layout(binding=2) buffer C { uint groups; };
shared uint first;
void main() {
  uint l = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
  if (l == 0u) { first = a[i]; atomicAdd(groups, 1u); }
  groupMemoryBarrier(); barrier(); // publish
  o[i] = first + a[i];
  groupMemoryBarrier(); barrier();
}
