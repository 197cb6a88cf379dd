// The two quads are joined.
#version 460
layout(points) in;
layout(triangle_strip, max_vertices = 8) out;
void main() {
  for (int quad = 0; quad < 2; ++quad) {
    for (int k = 0; k < 4; ++k) {
      gl_Position = gl_in[0].gl_Position + vec4(k & 1, k >> 1, quad, 0);
      EmitVertex();
    }
    if (quad == 1) EndPrimitive();
  }
}
