#pragma once

#include "prove/proof/Proof.h"

// What the rules of the graph leave open goes to Z3. Its work is limited by a count of its own
// steps, so an answer does not depend on how busy the machine is.

namespace spvrt::prove {

/// A MakeSolver.
std::unique_ptr<Solver> makeZ3Solver(Graph &graph, const Terms &facts, uint64_t &steps);

/// Inputs on which the versions differ, as far as a model of one invocation can tell. Only a launch
/// can say that they do.
struct Counterexample {
  struct Scalar {
    uint64_t offset;
    /// In bytes.
    uint32_t size;
    uint64_t bits;
  };
  struct Buffer {
    /// Not set for the push constants.
    std::optional<std::pair<uint32_t, uint32_t>> setAndBinding;
    /// Within an array of descriptors.
    uint32_t element = 0;
    /// All that the invocation reads of it, by offset.
    std::vector<Scalar> scalars;
    /// How many elements its runtime array has, if a version asks for that.
    std::optional<uint64_t> length;
  };

  std::string entryPoint;
  std::vector<Buffer> buffers;
  /// The workgroups, for a stage that has them.
  std::optional<std::array<uint32_t, 3>> dispatch;
  /// The other inputs that the invocation reads, by the bits of their scalar::StageKey.
  std::map<uint64_t, uint64_t> inputs;
};

/// Unrolls loops more and more often, and gives what it finds. All specialization constants have
/// the values of `options`, or their defaults. It gives up after `seconds`, if its limit of steps
/// has not ended it before.
std::vector<Counterexample> findCounterexamples(WordSpan original, WordSpan second,
                                                const Options &options, double seconds);

} // namespace spvrt::prove
