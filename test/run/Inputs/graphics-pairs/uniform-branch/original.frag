// Samples whether or not the result is needed.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D detail;
layout(push_constant) uniform P { uint hasDetail; };
void main() {
  vec4 texel = texture(detail, uv);
  if (hasDetail != 0u) color = texel; else color = vec4(1.0);
}
