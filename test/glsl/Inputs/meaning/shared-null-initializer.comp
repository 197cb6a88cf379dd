#version 460
#extension GL_EXT_null_initializer : require
// Shared memory that starts as zero.
layout(local_size_x = 8) in;
layout(binding = 0) buffer Out { uint total[]; };
shared uint count = {};
void main() {
  atomicAdd(count, 1u);
  barrier();
  total[gl_GlobalInvocationID.x] = count;
}
