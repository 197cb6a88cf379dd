#version 450
// gl_SampleID => 0 in sample[1].color.x
layout(binding = 0) uniform sampler2DMS picture;
layout(location = 0) out vec4 color;
void main() { color = texelFetch(picture, ivec2(gl_FragCoord.xy), gl_SampleID); }
