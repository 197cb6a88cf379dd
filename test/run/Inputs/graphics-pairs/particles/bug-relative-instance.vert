// A later draw reads the records of the first.
#version 460
layout(binding = 0) readonly buffer Particles { vec4 place[]; };
layout(location = 0) in vec4 corner;
void main() {
  gl_Position = place[gl_InstanceIndex - gl_BaseInstance] + corner;
}
