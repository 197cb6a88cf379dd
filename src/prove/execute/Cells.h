#pragma once

#include "prove/graph/Graph.h"

#include <functional>

namespace spvrt::prove {

/// The contents of all cells at one point of a program. Copying one takes constant time.
using State = uint32_t;

/// Holds states as trees that share what they have in common, so that a merge costs only as much as
/// its arms have changed. In state 0, every cell is kNoTerm.
class Cells {
public:
  explicit Cells(size_t count);

  Term get(State state, uint32_t cell) const;
  void set(State &state, uint32_t cell, Term term);
  /// To be called when a state is copied. Until then, `set` may change its tree in place.
  void share() { firstOwned = branches.size(); }

  using Join = std::function<Term(uint32_t cell, std::span<const Term>)>;
  /// Asks `join` for each cell on which the states disagree.
  State merge(std::span<const State> states, const Join &join);

private:
  static constexpr uint32_t kBits = 4, kFanOut = 1 << kBits;
  using Branch = std::array<uint32_t, kFanOut>;
  uint32_t set(uint32_t node, uint32_t shift, uint32_t cell, Term term);
  uint32_t merge(std::span<const uint32_t> nodes, uint32_t shift, uint32_t first, const Join &join);

  std::vector<Branch> branches{1};
  uint32_t rootShift = 0, firstOwned = 1;
};

} // namespace spvrt::prove
