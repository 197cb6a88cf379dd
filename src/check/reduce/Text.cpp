#include "check/reduce/Shrink.h"

#include "support/Text.h"

#include <algorithm>
#include <bit>

namespace spvrt::reduce {
namespace {

using Lines = std::vector<std::string>;

/// How many lines from `first` on it takes to close the braces that this one opens.
size_t lengthOfBlock(const Lines &lines, size_t first) {
  ptrdiff_t depth = 0;
  size_t end = first;
  do {
    depth += std::ranges::count(lines[end], '{') - std::ranges::count(lines[end], '}');
  } while (++end < lines.size() && depth > 0);
  return end - first;
}

} // namespace

void shrinkText(Oracle &oracle, Candidate &best) {
  std::vector<std::string_view> given = splitLines(best.bytes);
  Lines lines(given.begin(), given.end());
  auto remove = [&](size_t first, size_t count) {
    Lines rest = lines;
    rest.erase(rest.begin() + first, rest.begin() + first + count);
    Candidate candidate = best;
    candidate.bytes.clear();
    for (const std::string &line : rest)
      candidate.bytes += line + "\n";
    if (!oracle.keepsFailure(candidate))
      return;
    best = std::move(candidate);
    lines = std::move(rest);
    oracle.progress.now = lines.size();
  };
  // From the end, since uses follow what they use.
  for (size_t before = SIZE_MAX; lines.size() < before;) {
    before = lines.size();
    for (size_t count = std::bit_floor(lines.size()) / 2; count > 1; count /= 2)
      for (size_t end = lines.size(); end >= count && !oracle.isOver(); end -= count)
        remove(end - count, count);
    for (size_t first = lines.size(); first-- > 0 && !oracle.isOver();)
      remove(first, lengthOfBlock(lines, first));
  }
}

} // namespace spvrt::reduce
