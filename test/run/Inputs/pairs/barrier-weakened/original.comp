#version 460
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
layout(local_size_x=64) in;
layout(binding=0) readonly buffer A { uint a[]; };
layout(binding=1) writeonly buffer O { uint o[]; };
shared uint total;
void main() {
  uint l = gl_LocalInvocationID.x, i = gl_GlobalInvocationID.x;
  if (l == 0u) total = a[i];
  barrier(); // publish
  uint v = total;
  barrier();
  if (l == 1u) total = v + a[i];
  barrier();
  o[i] = v + total;
}
