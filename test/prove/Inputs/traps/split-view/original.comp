#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(binding=1) restrict buffer U{uint w[];} u; layout(binding=1) restrict readonly buffer W{uint w[];} w;
void main(){ uint id=gl_LocalInvocationIndex;
u.w[n]=1; o=u.w[m];
}
