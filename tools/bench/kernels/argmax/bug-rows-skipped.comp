#version 450
// The position of the largest score in each row, the first of equals.
layout(local_size_x = 32) in;
layout(binding = 0) readonly buffer Scores { int scores[]; };
layout(binding = 1) writeonly buffer Winners { uint winners[]; };
layout(binding = 2) uniform Shape { uint rows, columns, pitch; } shape;

shared int best[32];
shared uint place[32];

void main() {
  uint lane = gl_LocalInvocationID.x;
  for (uint row = gl_WorkGroupID.x; row < shape.rows; row += max(gl_NumWorkGroups.x, 2u)) {
    int top = -0x7FFFFFFF;
    uint at = ~0u;
    for (uint column = lane; column < shape.columns; column += 32u) {
      int score = scores[row * shape.pitch + column];
      if (score > top) {
        top = score;
        at = column;
      }
    }
    best[lane] = top;
    place[lane] = at;
    barrier();
    for (uint span = 16u; span > 0u; span /= 2u) {
      uint other = lane + span;
      if (lane < span &&
          (best[other] > best[lane] || (best[other] == best[lane] && place[other] < place[lane]))) {
        best[lane] = best[other];
        place[lane] = place[other];
      }
      barrier();
    }
    if (lane == 0u)
      winners[row] = place[0];
    barrier();
  }
}
