// All invocations take the same branch.
#version 460
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
layout(binding = 0) uniform sampler2D detail;
layout(push_constant) uniform P { uint hasDetail; };
void main() {
  if (hasDetail != 0u) color = texture(detail, uv); else color = vec4(1.0);
}
