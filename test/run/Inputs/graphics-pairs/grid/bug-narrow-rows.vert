// The rows are half as long.
#version 460
void main() {
  gl_Position = vec4(gl_VertexIndex % 1024, gl_VertexIndex / 512, 0, 1);
}
