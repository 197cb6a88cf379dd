#include "prove/graph/Sample.h"

namespace spvrt::prove {

uint64_t Sample::operator[](Term term) {
  while (values.size() <= term) {
    Node node = graph[values.size()];
    values.push_back(compute(node) &
                     (node.width == kOpaque ? ~uint64_t{0} : scalar::maskOf(node.width)));
  }
  return values[term];
}

uint64_t Sample::compute(const Node &node) const {
  auto operand = [&](size_t index) { return values[node.operands[index]]; };
  size_t count = node.operands.size();
  uint64_t result = node.data;
  switch (node.kind) {
  case Kind::Constant:
    return node.data;
  case Kind::Arithmetic: {
    std::array<scalar::Number, 4> numbers{};
    for (size_t index = 0; index < count; ++index)
      numbers[index] = {graph.widthOf(node.operands[index]), operand(index)};
    return scalar::evaluate(node.op, node.width, std::span(numbers).first(count));
  }
  case Kind::Sum:
    for (size_t index = 0; index < count; index += 2)
      result += operand(index) * operand(index + 1);
    return result;
  case Kind::Product:
    result = 1;
    for (size_t index = 0; index < count; ++index)
      result *= operand(index);
    return result;
  case Kind::Pick:
    return operand(operand(0) < count - 1 ? operand(0) + 1 : 1);
  case Kind::Condition:
    return operand(operand(0) ? 1 : 2);
  case Kind::Merge:
    for (size_t index = 2; index < count; index += 2)
      if (operand(index + 1))
        return operand(index);
    return operand(0);
  default:
    break;
  }
  uint64_t hash = mix(mix(0, uint64_t{node.tag} << 16 | uint64_t(node.kind) << 8 | node.width),
                      node.kind == Kind::Address ? 0 : node.data);
  for (size_t index = 0; index < count; ++index)
    hash = mix(hash, operand(index) + (node.kind == Kind::Address && index == 1 ? node.data : 0));
  return node.width == kOpaque || node.width == kMemory ? hash : choose(node, hash);
}

} // namespace spvrt::prove
