#version 450
// 3u => 4u in image 'counts' at 0.0, pixel (0, 0), R
// ivec3(at, 2) => ivec3(at, 3) in of layer 2, R
// .bgra => .rgba in image 'texels' at 0.2, texel 0, R
// at, 3, => at, 2, in image 'samples' at 0.3
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, r32ui) uniform uimage2D counts;
layout(binding = 1, rgba8) uniform image2DArray layers;
layout(binding = 2, rgba16f) uniform imageBuffer texels;
layout(binding = 3, rgba32f) uniform image2DMS samples;
void main() {
  ivec2 at = ivec2(gl_LocalInvocationID.xy);
  int index = int(gl_LocalInvocationIndex);
  imageAtomicAdd(counts, at, 3u);
  imageStore(layers, ivec3(at, 2), vec4(0.5));
  imageStore(texels, index, imageLoad(texels, index).bgra);
  imageStore(samples, at, 3, vec4(7));
}
