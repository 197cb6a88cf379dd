#version 460
layout(triangles) in; layout(points,max_vertices=1) out; layout(location=0) in float w[]; layout(location=0) out float r; void main(){float t[3]=w; r=t[gl_PrimitiveIDIn]; EmitVertex();}