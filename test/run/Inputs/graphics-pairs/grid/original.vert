// Makes a grid of 1024 columns without a vertex buffer.
#version 460
void main() {
  gl_Position = vec4(gl_VertexIndex % 1024, gl_VertexIndex / 1024, 0, 1);
}
