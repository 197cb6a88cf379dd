#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_buffer_reference : require
// int8_t(3) => int8_t(4) in buffer 'items' [1] at 0.0, tiny
// 0.5hf => 0.25hf in half_
// 1ul << 40 => 1ul << 41 in large
// constant_id = 4 => constant_id = 5 in --fill 'search
// .next.next.value => .next.value in the memory behind pointers to 'Node'
layout(local_size_x = 1) in;
layout(constant_id = 4) const int GAIN = 5;
layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; int value; int copy; };
layout(binding = 0) buffer Item { int8_t tiny; float16_t half_; uint64_t large; } items[2];
layout(push_constant) uniform Push { Node head; } push;
void main() {
  items[1].tiny += int8_t(3);
  items[0].half_ *= 0.5hf;
  items[0].large += 1ul << 40;
  push.head.copy = push.head.next.next.value * GAIN;
}
