#version 450
layout(local_size_x = GROUP_SIZE) in;
layout(binding = 0) readonly buffer Source { TYPE source[]; };
layout(binding = 1) writeonly buffer Result { TYPE result[]; };
layout(push_constant) uniform Params { uint count; TYPE factor; } p;

void main() {
  FOR_EACH(i, p.count)
    result[i] = source[i] * p.factor;
}
