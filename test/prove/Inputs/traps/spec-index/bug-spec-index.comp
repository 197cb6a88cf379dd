#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(constant_id=0) const uint C=400;
void main(){ uint id=gl_LocalInvocationIndex;
uint r[4]=uint[](7,7,7,7); o=r[n%C];
}
