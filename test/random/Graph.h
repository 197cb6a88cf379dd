#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace spvrt::random {

/// Choices that depend on the seed alone, whatever the standard library.
class Dice {
public:
  explicit Dice(uint32_t seed) : engine(seed) {}
  uint32_t below(size_t limit) { return engine() % limit; }
  bool oneIn(uint32_t odds) { return below(odds) == 0; }
  template <typename T>
  T pick(const std::vector<T> &choices) {
    return choices[below(choices.size())];
  }

private:
  std::mt19937 engine;
};

constexpr int kNoBlock = -1;

struct Block {
  enum class End : uint8_t { Branch, Conditional, Switch, Return };

  End end = End::Return;
  /// For a switch, the default comes first.
  std::vector<int> targets;
  int merge = kNoBlock;
  int continueTarget = kNoBlock;
  /// The first target is taken only while fuel is left, which ends every loop.
  bool burnsFuel = false;
};

/// Random structured control flow, with every exit that the specification allows a construct.
/// Block 0 is the entry.
std::vector<Block> randomGraph(Dice &dice);

} // namespace spvrt::random
