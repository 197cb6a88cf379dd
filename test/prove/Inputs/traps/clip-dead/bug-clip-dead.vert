#version 460
layout(location=0) in vec4 v; void main(){gl_Position=v; bool b=false; if(b) gl_ClipDistance[0]=v.x;}