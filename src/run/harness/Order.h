#pragma once

#include "run/harness/AnalyzedShader.h"
#include "run/plan/Profile.h"

namespace spvrt::harness {

/// The outputs of a shader that may depend on the order in which its invocations run, though they
/// do not race: what an atomic operation returns, which exchange comes last, how a sum of floats
/// rounds, and the clock.
struct OrderedOutputs {
  /// A member of a buffer, by its bytes, or all of an image.
  struct Member {
    uint32_t set, binding, begin = 0, end = UINT32_MAX;

    auto operator<=>(const Member &) const = default;
  };
  std::set<Member> members;
  /// The order steers a branch, or reaches an output that has no binding.
  bool isEverything = false;
  /// The instructions from which it comes. Empty if it reaches no output.
  std::vector<const Instruction *> causes;

  /// Their bytes in a plan whose pipeline has these bindings.
  std::vector<plan::ByteRange> rangesIn(const plan::Plan &plan,
                                        std::span<const plan::Binding> bindings) const;
};

OrderedOutputs findOrderedOutputs(const AnalyzedShader &shader);

} // namespace spvrt::harness
