#version 460
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(local_size_x=64) in;
layout(binding=0) buffer B{uint n,m,k; int s; float x,y,z; uint o,p; float f; uint a[];};

void main(){ uint id=gl_LocalInvocationIndex;
coopmat<float,gl_ScopeSubgroup,16,16,gl_MatrixUseAccumulator> M,N; coopMatLoad(M,a,0,16,0);  coopMatStore(M,a,256,16,0);
}
