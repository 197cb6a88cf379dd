#version 460
layout(location=0) in vec4 v; layout(location=1) flat in ivec4 q; layout(location=0) out vec4 o;
layout(binding=0) buffer B{float w[];};
void main(){
w[q.y]=v.x; o=vec4(dFdx(w[q.y]));
}
