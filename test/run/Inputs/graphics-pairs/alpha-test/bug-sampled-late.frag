// The level of detail is undefined at the edge of a hole.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D mask;
layout(binding = 1) uniform sampler2D albedo;
void main() {
  bool isHole = texture(mask, uv).a < 0.5;
  if (isHole) color = vec4(0.0); else color = texture(albedo, uv * 3.0);
}
