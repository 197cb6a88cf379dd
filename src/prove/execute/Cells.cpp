#include "prove/execute/Cells.h"

#include <algorithm>

namespace spvrt::prove {

Cells::Cells(size_t count) {
  while (count > size_t{kFanOut} << rootShift)
    rootShift += kBits;
}

Term Cells::get(State state, uint32_t cell) const {
  for (uint32_t shift = rootShift; shift != 0; shift -= kBits)
    state = branches[state][cell >> shift & (kFanOut - 1)];
  return branches[state][cell & (kFanOut - 1)];
}

void Cells::set(State &state, uint32_t cell, Term term) {
  if (get(state, cell) != term)
    state = set(state, rootShift, cell, term);
}

uint32_t Cells::set(uint32_t node, uint32_t shift, uint32_t cell, Term term) {
  uint32_t index = cell >> shift & (kFanOut - 1);
  uint32_t child = shift == 0 ? term : set(branches[node][index], shift - kBits, cell, term);
  if (node < firstOwned) {
    branches.push_back(Branch(branches[node]));
    node = branches.size() - 1;
  }
  branches[node][index] = child;
  // All states share the empty tree, so that a merge need not look into it.
  return child == 0 && branches[node] == branches[0] ? 0 : node;
}

State Cells::merge(std::span<const State> states, const Join &join) {
  State merged = merge(states, rootShift, 0, join);
  share();
  return merged;
}

uint32_t Cells::merge(std::span<const uint32_t> nodes, uint32_t shift, uint32_t first,
                      const Join &join) {
  Branch merged = branches[nodes[0]];
  std::vector<uint32_t> parts;
  for (uint32_t index = 0; index < kFanOut; ++index) {
    if (std::ranges::all_of(nodes,
                            [&](uint32_t node) { return branches[node][index] == merged[index]; }))
      continue;
    parts.clear();
    for (uint32_t node : nodes)
      parts.push_back(branches[node][index]);
    uint32_t cell = first | index << shift;
    merged[index] = shift == 0 ? join(cell, parts) : merge(parts, shift - kBits, cell, join);
  }
  // The oldest equal node is the one that most other states have too.
  uint32_t oldest = merged == branches[0] ? 0 : branches.size();
  for (uint32_t node : nodes)
    if (node < oldest && branches[node] == merged)
      oldest = node;
  if (oldest == branches.size())
    branches.push_back(merged);
  return oldest;
}

} // namespace spvrt::prove
