#include "run/plan/Written.h"

#include "run/plan/Compare.h"

#include <bit>
#include <cmath>
#include <cstring>

namespace spvrt::plan {

Written findWritten(const Plan &plan, const Outcome &outcome,
                    std::span<const UndefinedOutput> undefined, const Outcome *baseline) {
  Written written;
  auto open = undefined.begin();
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    const Resource &resource = plan.resources[index];
    const Bytes &start = baseline ? baseline->contents[index] : resource.data.bytes();
    for (size_t offset = 0; resource.observed && offset < start.size(); offset += 4) {
      // Most of a large buffer is often as it was.
      constexpr size_t kPage = 4096;
      while (offset % kPage == 0 && offset + kPage < start.size() &&
             std::memcmp(&start[offset], &outcome.contents[index][offset], kPage) == 0)
        offset += kPage;
      uint32_t changed = wordAt(start, offset) ^ wordAt(outcome.contents[index], offset);
      while (open != undefined.end() &&
             std::pair(open->bytes.resource, open->bytes.end) <= std::pair(index, offset))
        ++open;
      if (open != undefined.end() && open->bytes.resource == index && open->bytes.begin <= offset &&
          open->bytes.end >= offset + 4)
        continue;
      written.words += changed != 0;
      if (changed == 0 || written.hasFinite)
        continue;
      ScalarPosition place = placeOf(resource, offset * 8 + std::countr_zero(changed));
      uint64_t bits = readBits(outcome.contents[index], place.offset, place.scalar.bits);
      written.hasFinite = std::isfinite(place.scalar.toNumber(bits));
      if (!written.hasFinite && written.nonFinitePlace.empty())
        written.nonFinitePlace = resource.name + ", " + describe(resource, place);
    }
  }
  return written;
}

} // namespace spvrt::plan
