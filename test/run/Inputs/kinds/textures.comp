#version 450
#extension GL_EXT_nonuniform_qualifier : require
// p.x, 1.0 => p.x, 2.0 in results[0].x
// p.xyz, 0.0 => p.xzy, 0.0 in results[1].x
// vec4(p.xyz, 1) => vec4(p.xyz, 0) in results[2].x
// 0.5 * p.z => 0.4 * p.z in results[
// samplers[1] => samplers[0] in results[
// i + 40 => i + 41 in results[5].x
// texels, i => texels, i + 1 in results[6].x
layout(local_size_x = 16) in;
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler3D volume;
layout(binding = 2) uniform samplerCubeArray cubes;
layout(binding = 3) uniform sampler2DArrayShadow shadows;
layout(binding = 4) uniform texture2D flat_;
layout(binding = 5) uniform sampler samplers[2];
layout(set = 1, binding = 0) uniform usampler2D many[];
layout(set = 1, binding = 1) uniform samplerBuffer texels;
layout(set = 2, binding = 0) readonly buffer Places { vec4 places[]; };
layout(set = 2, binding = 1) writeonly buffer Results { vec4 results[]; };
void main() {
  int i = int(gl_LocalInvocationIndex);
  vec4 p = places[i];
  results[i * 7] = textureLod(line, p.x, 1.0);
  results[i * 7 + 1] = textureLod(volume, p.xyz, 0.0);
  results[i * 7 + 2] = textureLod(cubes, vec4(p.xyz, 1), 0.0);
  results[i * 7 + 3] = textureGather(shadows, p.xyw, 0.5 * p.z);
  results[i * 7 + 4] = textureLod(sampler2D(flat_, samplers[1]), p.xy * 3.0, 0.0);
  results[i * 7 + 5] = vec4(texelFetch(many[nonuniformEXT(i + 40)], ivec2(i, 1), 0) + i);
  results[i * 7 + 6] = texelFetch(texels, i);
}
