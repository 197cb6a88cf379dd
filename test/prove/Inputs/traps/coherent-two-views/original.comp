#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(binding=1) coherent buffer U{uint w[];} u; layout(binding=1) buffer W{uint w[];} w;
void main(){ uint id=gl_LocalInvocationIndex;
u.w[0]=1; w.w[1]=2; memoryBarrierBuffer(); atomicAdd(k,1);
}
