#version 460
#extension GL_EXT_ray_query : require
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};
layout(binding=1) uniform accelerationStructureEXT A;
void main(){ uint id=gl_LocalInvocationIndex;
rayQueryEXT Q;  rayQueryInitializeEXT(Q,A,0,255,vec3(0),x,vec3(1),y); bool r=rayQueryProceedEXT(Q); if(x<=y){ o=r?1:0;}
}
