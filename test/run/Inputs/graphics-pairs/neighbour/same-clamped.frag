// It differs only outside the texture.
#version 460
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D source;
layout(push_constant) uniform P { uint shift; };
void main() {
  ivec2 at = ivec2(gl_FragCoord.xy) - ivec2(shift & 1u, 0);
  color = texelFetch(source, max(at, 0), 0);
}
