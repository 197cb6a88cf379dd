#version 460
#extension GL_EXT_buffer_reference : require
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(buffer_reference) coherent buffer R{uint w;}; layout(buffer_reference) buffer Q{uint w;}; layout(push_constant) uniform P{R ra; R rb; Q rc;};
void main(){ uint id=gl_LocalInvocationIndex;
ra.w=1; rb.w=2; rc.w=3; memoryBarrierBuffer(); atomicAdd(k,1);
}
