#version 450
// Max pooling of planes, one invocation for each output.
layout(local_size_x_id = 0) in;
layout(binding = 0) readonly buffer Planes { float planes[]; };
layout(binding = 1) writeonly buffer Pooled { float pooled[]; };
layout(push_constant) uniform Params {
  uint count, width, height, out_width, out_height;
  int window, step, padding;
} p;

void main() {
  uint index = gl_GlobalInvocationID.x;
  if (index >= p.count)
    return;
  uint plane = index / (p.out_width * p.out_height), rest = index % (p.out_width * p.out_height);
  int top = int(rest / p.out_width) * p.step - p.padding;
  int left = int(rest % p.out_width) * p.step - p.padding;
  float largest = -1e30;
  for (int y = max(top, 0); y < min(top + p.window, int(p.height)); ++y)
    for (int x = max(left, 0); x < min(max(left, 0) + p.window, int(p.width)); ++x)
      largest = max(largest, planes[(plane * p.height + uint(y)) * p.width + uint(x)]);
  pooled[index] = largest;
}
