// Memory, as a chain of stores.

#include "prove/graph/Graph.h"

#include <algorithm>
#include <bit>

namespace spvrt::prove {
namespace {

/// How many stores an access looks past.
constexpr int kReach = 48;

/// Whether two addresses are known to share no byte.
bool areApart(const Graph &graph, const Node &a, const Node &b) {
  auto first = std::bit_cast<AddressTag>(a.tag), second = std::bit_cast<AddressTag>(b.tag);
  if (first.memory != second.memory || first.size == 0 || second.size == 0 ||
      !std::ranges::equal(a.operands, b.operands) || a.hasUndefined)
    return false;
  uint64_t mask = scalar::maskOf(graph.widthOf(a.operands[1]));
  return ((b.data - a.data) & mask) >= first.size && ((a.data - b.data) & mask) >= second.size;
}

} // namespace

Term Graph::address(AddressTag place, Term descriptor, Term offset) {
  uint64_t fixed =
      kindOf(offset) == Kind::Constant || kindOf(offset) == Kind::Sum ? nodes[offset].data : 0;
  Term rest = fixed ? combine(Arithmetic::Sub, offset, like(offset, fixed)) : offset;
  return intern({.kind = Kind::Address, .tag = std::bit_cast<uint32_t>(place), .data = fixed},
                {descriptor, rest});
}

Term Graph::load(Term memory, Term address, Width width, uint64_t ordering) {
  // A load that makes memory visible may see what others have stored.
  for (int steps = 0; steps < kReach && ordering < scalar::Scoped && kindOf(memory) == Kind::Store;
       ++steps) {
    std::span<const Term> last = nodes[memory].operands;
    if (last[1] == address && widthOf(last[2]) == width)
      return last[2];
    if (!areApart(*this, nodes[last[1]], nodes[address]))
      break;
    memory = last[0];
  }
  return opaque({.kind = Kind::Load, .width = width, .data = ordering}, {memory, address});
}

/// Stores that are apart are kept in the order of their offsets, and one that is overwritten goes.
Term Graph::store(Term memory, Term address, Term value, uint64_t ordering) {
  Terms later;
  for (; later.size() < kReach && kindOf(memory) == Kind::Store && nodes[memory].data == ordering &&
         ordering < scalar::Scoped;
       memory = nodes[memory].operands[0]) {
    std::span<const Term> last = nodes[memory].operands;
    if (last[1] == address && widthOf(last[2]) == widthOf(value)) {
      memory = last[0];
      break;
    }
    if (nodes[last[1]].data < nodes[address].data ||
        !areApart(*this, nodes[last[1]], nodes[address]))
      break;
    later.push_back(memory);
  }
  Node node{.kind = Kind::Store, .width = kMemory, .data = ordering};
  memory = intern(node, {memory, address, value});
  for (; !later.empty(); later.pop_back()) {
    std::span<const Term> own = nodes[later.back()].operands;
    memory = intern(node, {memory, own[1], own[2]});
  }
  return memory;
}

} // namespace spvrt::prove
