#version 450
layout(local_size_x = 8) in;
layout(binding = 0) buffer B { int v[8]; };
int pick(int x) { if (x > 3) return 10; return 20; }
void main() { uint i = gl_LocalInvocationID.x; v[i] = pick(v[i]); }
