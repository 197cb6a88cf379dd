#version 450
#extension GL_EXT_shader_16bit_storage : require
layout(local_size_x = 8) in;
layout(constant_id = 0) const uint kStep = 0;
layout(binding = 0) readonly buffer Wide { float wide[]; };
layout(binding = 0) readonly buffer Narrow { float16_t narrow[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform P { uint heads, sharedHeads, batches, sharedBatches, layers, sharedLayers, extent, slice; } p;
void main() {
  uint row = gl_GlobalInvocationID.x / (p.heads / p.sharedHeads) + gl_WorkGroupID.y / (p.batches / p.sharedBatches) + gl_WorkGroupID.z / (p.layers / p.sharedLayers);
  float peak = -1e30, total = 0.0;
  for (uint tile = 0; tile * 256 < min(p.extent, p.slice); ++tile) {
    float x[256], next = peak;
    for (uint i = 0; i < 256; ++i) {
      uint at = row * 16 + tile * 256 + i;
      x[i] = kStep != 0 ? wide[at * kStep] : float(narrow[at]);
      next = max(next, x[i]);
    }
    total *= exp(peak - next);
    for (uint i = 0; i < 256; ++i) total += exp(x[i] - next);
    peak = next;
  }
  result[gl_GlobalInvocationID.x + 8 * (gl_WorkGroupID.y + 64 * gl_WorkGroupID.z) * gl_NumWorkGroups.x] = peak + log(total);
}
