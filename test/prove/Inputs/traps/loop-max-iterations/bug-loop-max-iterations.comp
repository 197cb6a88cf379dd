#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_control_flow_attributes2 : require
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};

void main(){ uint id=gl_LocalInvocationIndex;
uint r=0; [[max_iterations(2)]] for(uint i=0;i<n;i++) r+=a[i]; o=r;
}
