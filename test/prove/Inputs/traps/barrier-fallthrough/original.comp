#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
shared uint sh[64];
void main(){ uint id=gl_LocalInvocationIndex;
uint w=1; sh[id]=id; if(id==0) w=2; barrier(); a[id]=sh[63-id]*w;
}
