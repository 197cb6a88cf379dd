// Writes the number of the triangle.
#version 460
layout(location = 0) out uint id;
void main() {
  id = uint(gl_PrimitiveID) + 1u;
}
