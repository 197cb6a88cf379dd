#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <random>
#include <string_view>

// What the fuzz targets share. Each has a mutator that keeps most inputs well-formed, since random
// bytes would rarely get past the first check.

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t maxSize);

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SPVRT_FUZZ_TARGET extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
#define SPVRT_FUZZ_MUTATOR                                                                         \
  extern "C" size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t maxSize,            \
                                            unsigned seed)
// NOLINTEND(bugprone-macro-parentheses)

namespace spvrt::fuzz {

class Random {
public:
  explicit Random(unsigned seed) : engine(seed) {}

  size_t below(size_t bound) { return bound == 0 ? 0 : engine() % bound; }
  bool oneIn(size_t cases) { return below(cases) == 0; }
  template <typename Range>
  auto &pick(Range &range) {
    return range[below(std::size(range))];
  }

  /// A small number, or one beside a power of two.
  uint64_t number() {
    if (oneIn(2))
      return below(oneIn(2) ? 5 : 70);
    uint64_t power = oneIn(2) ? 8U << below(4) : below(64);
    return (power == 64 ? 0 : uint64_t{1} << power) + below(3) - 1;
  }

private:
  std::mt19937 engine;
};

inline std::string_view asText(const uint8_t *data, size_t size) {
  return {reinterpret_cast<const char *>(data), size};
}

/// Hands a mutant back to libFuzzer.
inline size_t store(std::string_view mutant, uint8_t *data, size_t maxSize) {
  return mutant.copy(reinterpret_cast<char *>(data), maxSize);
}

} // namespace spvrt::fuzz
