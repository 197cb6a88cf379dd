// Myers' algorithm: the shortest path through the grid of two sequences, on which equal elements
// are free diagonal steps.

#include "run/changes/Align.h"

#include <algorithm>

namespace spvrt::changes {
namespace {

using Pairs = std::vector<std::pair<size_t, size_t>>;

/// The search takes memory of the square of this.
constexpr ptrdiff_t kMostEdits = 3000;

/// Last first.
Pairs search(std::span<const uint64_t> first, std::span<const uint64_t> second) {
  ptrdiff_t width = std::ssize(first), height = std::ssize(second);
  // How far into `first` a path gets with so many edits, of which so many skip an element of it.
  std::vector<std::vector<int32_t>> furthest;
  auto followsSkip = [&](ptrdiff_t edits, ptrdiff_t skips) {
    return skips == edits ||
           (skips != 0 && furthest[edits - 1][skips - 1] >= furthest[edits - 1][skips]);
  };
  auto startOf = [&](ptrdiff_t edits, ptrdiff_t skips) -> ptrdiff_t {
    if (edits == 0)
      return 0;
    return followsSkip(edits, skips) ? furthest[edits - 1][skips - 1] + 1
                                     : furthest[edits - 1][skips];
  };
  for (ptrdiff_t edits = 0; edits <= kMostEdits; ++edits) {
    furthest.emplace_back();
    for (ptrdiff_t skips = 0; skips <= edits; ++skips) {
      ptrdiff_t x = startOf(edits, skips), y = x + edits - 2 * skips;
      for (; x < width && y < height && first[x] == second[y]; ++y)
        ++x;
      furthest.back().push_back(static_cast<int32_t>(x));
      if (x < width || y < height)
        continue;
      Pairs pairs;
      for (; edits >= 0; --edits) {
        for (x = furthest[edits][skips]; x-- > startOf(edits, skips);)
          pairs.emplace_back(x, x + edits - 2 * skips);
        skips -= edits != 0 && followsSkip(edits, skips);
      }
      return pairs;
    }
  }
  return {};
}

} // namespace

Pairs align(std::span<const uint64_t> first, std::span<const uint64_t> second) {
  size_t shorter = std::min(first.size(), second.size()), head = 0, tail = 0;
  Pairs pairs;
  for (; head < shorter && first[head] == second[head]; ++head)
    pairs.emplace_back(head, head);
  for (; head + tail < shorter && *(first.rbegin() + tail) == *(second.rbegin() + tail); ++tail)
    pairs.emplace_back(first.size() - tail - 1, second.size() - tail - 1);
  if (head + tail < shorter)
    for (auto [x, y] : search(first.subspan(head, first.size() - head - tail),
                              second.subspan(head, second.size() - head - tail)))
      pairs.emplace_back(head + x, head + y);
  std::ranges::sort(pairs);
  return pairs;
}

} // namespace spvrt::changes
