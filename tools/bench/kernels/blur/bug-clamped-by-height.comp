#version 450
// A horizontal box blur through a tile of shared memory, with clamped edges.
layout(local_size_x = 16, local_size_y = 4) in;
layout(binding = 0, r32ui) readonly uniform uimage2D source;
layout(binding = 1, r32ui) writeonly uniform uimage2D target;
layout(push_constant) uniform Params { int radius; } p;

const int kHalo = 8;
shared uint tile[4][16 + 2 * kHalo];

void main() {
  ivec2 size = imageSize(target), own = ivec2(gl_LocalInvocationID);
  ivec2 pixel = ivec2(gl_GlobalInvocationID);
  int left = pixel.x - own.x - kHalo;
  for (int x = own.x; x < 16 + 2 * kHalo; x += 16)
    tile[own.y][x] = imageLoad(source, ivec2(clamp(left + x, 0, size.y - 1), pixel.y)).x;
  barrier();
  if (pixel.x >= size.x || pixel.y >= size.y)
    return;
  int radius = clamp(p.radius, 0, kHalo);
  uint sum = 0u;
  for (int offset = -radius; offset <= radius; ++offset)
    sum += tile[own.y][own.x + kHalo + offset];
  imageStore(target, pixel, uvec4(sum / uint(2 * radius + 1)));
}
