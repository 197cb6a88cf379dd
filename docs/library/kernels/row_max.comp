#version 450
layout(local_size_x = GROUP_SIZE) in;
layout(binding = 0) readonly buffer Source { TYPE source[]; };
layout(binding = 1) writeonly buffer Result { TYPE result[]; };
layout(push_constant) uniform Params { uint count, columns; } p;

void main() {
  FOR_EACH(row, p.count) {
    TYPE largest = source[row * p.columns];
    for (uint column = 1; column < p.columns; ++column)
      largest = max(largest, source[row * p.columns + column]);
    result[row] = largest;
  }
}
