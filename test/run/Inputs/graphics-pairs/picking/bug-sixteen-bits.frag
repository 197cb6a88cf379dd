// Large meshes have more triangles.
#version 460
layout(location = 0) out uint id;
void main() {
  id = (uint(gl_PrimitiveID) & 0xFFFFu) + 1u;
}
