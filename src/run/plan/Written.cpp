#include "run/plan/Written.h"

#include "run/plan/Compare.h"
#include "run/plan/Format.h"

#include <cmath>

namespace spvrt::plan {
namespace {

/// Sorts the floats that have changed in one resource into its outputs.
class FloatScan {
public:
  FloatScan(const Plan &plan, uint32_t index, ByteSpan start, ByteSpan end, Written &written)
      : resource(plan.resources[index]), index(index), start(start), end(end), written(written) {
    const Format *format = findFormat(resource.format);
    if (!format) {
      addField(resource.layout, 0);
      return;
    }
    arrays = {{UINT32_MAX, format->size}};
    for (const Component &component : format->components())
      addOutput({component.scalar(), component.offset});
  }

private:
  void addField(const Field &field, uint64_t base) {
    base += field.offset;
    addOutput({field.scalar, base * 8});
    if (field.count)
      arrays.push_back({field.stride ? field.count : 1, field.stride});
    for (const Field &member : field.members)
      addField(member, base);
    if (field.count)
      arrays.pop_back();
  }

  void addOutput(Place first) {
    if (!first.scalar.isFloat())
      return;
    std::optional<Place> nonFinite;
    if (findFinite(first, 0, nonFinite))
      written.finite.emplace(index, first.offset);
    else if (nonFinite)
      written.nonFinite[{index, first.offset}] =
          resource.name + ", " + describe(resource, *nonFinite);
  }

  /// Looks through the elements of the enclosing arrays, from that of `depth` inwards.
  bool findFinite(Place place, size_t depth, std::optional<Place> &nonFinite) const {
    auto isInside = [&] { return place.offset + place.scalar.bits <= start.size() * 8; };
    if (depth < arrays.size()) {
      for (uint32_t left = arrays[depth].count; left != 0 && isInside(); --left) {
        if (findFinite(place, depth + 1, nonFinite))
          return true;
        place.offset += uint64_t{arrays[depth].stride} * 8;
      }
      return false;
    }
    uint64_t bits = isInside() ? readBits(end, place.offset, place.scalar.bits) : 0;
    if (!isInside() || bits == readBits(start, place.offset, place.scalar.bits))
      return false;
    if (std::isfinite(place.scalar.toNumber(bits)))
      return true;
    nonFinite = nonFinite.value_or(place);
    return false;
  }

  struct Array {
    uint32_t count, stride;
  };
  const Resource &resource;
  uint32_t index;
  ByteSpan start, end;
  Written &written;
  std::vector<Array> arrays;
};

} // namespace

Written findWritten(const Plan &plan, const Outcome &outcome, const Outcome *baseline) {
  Written written;
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    const Bytes &start = baseline ? baseline->contents[index] : plan.resources[index].data;
    if (!plan.resources[index].observed || start == outcome.contents[index])
      continue;
    for (size_t offset = 0; offset < start.size(); offset += 4)
      written.words += wordAt(start, offset) != wordAt(outcome.contents[index], offset);
    FloatScan scan(plan, index, start, outcome.contents[index], written);
  }
  return written;
}

} // namespace spvrt::plan
