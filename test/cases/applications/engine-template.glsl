// A template of Godot's, with the lines that the engine replaces.
#[compute]
#version 450
#VERSION_DEFINES
layout(local_size_x = 8) in;
layout(binding = 0) buffer Ages { float ages[]; };
#GLOBALS
void main() {
  float age = ages[gl_GlobalInvocationID.x] + 1.0;
#CODE : PROCESS
  ages[gl_GlobalInvocationID.x] = age;
}
