#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(constant_id=0) const uint C=4;
void main(){ uint id=gl_LocalInvocationIndex;
for(uint i=0;i!=C;i+=2){} o=1;
}
