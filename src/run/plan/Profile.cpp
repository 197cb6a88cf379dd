#include "run/plan/Profile.h"

#include <algorithm>
#include <bit>

namespace spvrt::plan {
namespace {

bool addBits(std::vector<bool> &bits, const std::vector<bool> &others) {
  bool grows = false;
  bits.resize(std::max(bits.size(), others.size()));
  for (size_t index = 0; index < others.size(); ++index)
    if (others[index] && !bits[index])
      grows = bits[index] = true;
  return grows;
}

} // namespace

bool Coverage::has(Point point) const {
  const std::vector<bool> &bits = point.type == Point::Type::Block ? blocks : decisions;
  return point.type == Point::Type::Always || (point.type == Point::Type::Number && ignoresNans) ||
         (point.index < bits.size() && bits[point.index]);
}

bool Coverage::hasAll(std::span<const Point> points) const {
  return std::ranges::all_of(points, [&](Point point) { return has(point); });
}

bool Coverage::add(const Coverage &other) {
  bool addsBlocks = addBits(blocks, other.blocks);
  return addBits(decisions, other.decisions) || addsBlocks;
}

bool Accessed::hasMark(uint64_t begin, uint64_t end, uint32_t which) const {
  for (uint64_t byte = begin; byte < end && byte / 32 * 2 + which < marks.size(); ++byte)
    if (marks[byte / 32 * 2 + which] >> byte % 32 & 1)
      return true;
  return false;
}

uint64_t Accessed::countWritten() const {
  uint64_t count = 0;
  for (size_t index = 1; index < marks.size(); index += 2)
    count += std::popcount(marks[index]);
  return count;
}

bool Profile::isUnsafe() const {
  return has(Kind::DoesNotEnd) || has(Kind::OutOfBounds) ||
         (has(Kind::UndefinedResult) && faults.at(Kind::UndefinedResult).isUndefinedBehavior);
}

Kind Profile::gravestFault() const {
  for (Kind kind : {Kind::DoesNotEnd, Kind::OutOfBounds, Kind::UndefinedResult, Kind::Race})
    if (has(kind))
      return kind;
  return Kind::None;
}

} // namespace spvrt::plan
