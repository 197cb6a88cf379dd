#version 460
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(binding=1,r32ui) volatile uniform uimage2D im;
void main(){ uint id=gl_LocalInvocationIndex;
uint r=imageLoad(im,ivec2(0)).x; o=r; p=r;
}
