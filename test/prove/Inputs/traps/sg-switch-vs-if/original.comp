#version 460
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};

void main(){ uint id=gl_LocalInvocationIndex;
uint r=0; if(id==0||id==1) r=subgroupAdd(1); a[id]=r;
}
