#include "run/plan/Compare.h"

#include "run/plan/Format.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::plan {
namespace {

/// The scalar of `field`, which starts at byte `base`, that holds `byte`. Its path is appended to
/// `name`, if that is given.
std::optional<ScalarPosition> findScalar(const Field &field, uint64_t base, uint64_t byte,
                                         std::string *name, bool withIndices = true) {
  base += field.offset;
  if (byte < base)
    return std::nullopt;
  size_t nameSize = name ? name->size() : 0;
  if (name && !field.name.empty())
    *name += (name->empty() || field.name[0] == '[' ? "" : ".") + field.name;
  std::optional<ScalarPosition> place;
  if (field.scalar.bits) {
    if (byte < base + field.scalar.size())
      place = ScalarPosition{field.scalar, base * 8};
  } else if (field.count && !field.members.empty()) {
    uint64_t index = field.stride ? (byte - base) / field.stride : 0;
    if (name)
      *name += "[" + (withIndices ? std::to_string(index) : "") + "]";
    if (index < field.count)
      place =
          findScalar(field.members.front(), base + index * field.stride, byte, name, withIndices);
  } else {
    for (auto member = field.members.begin(); !place && member != field.members.end(); ++member)
      place = findScalar(*member, base, byte, name, withIndices);
  }
  if (name && !place)
    name->resize(nameSize);
  return place;
}

std::string describeTexel(const Resource &resource, const Format &format, uint64_t bit) {
  uint64_t texel = bit / 8 / format.size;
  std::string name;
  uint32_t level = 0;
  while (level + 1 < resource.shape.levels && texel >= resource.shape.level(level).texels())
    texel -= resource.shape.level(level++).texels();
  Shape shape = resource.shape.level(level);
  if (shape.view == VK_IMAGE_VIEW_TYPE_1D) {
    name = "texel " + std::to_string(texel);
  } else {
    uint64_t slice = texel / shape.width / shape.height;
    name = "pixel (" + std::to_string(texel % shape.width) + ", " +
           std::to_string(texel / shape.width % shape.height) +
           (shape.depth > 1 ? ", " + std::to_string(slice) : "") + ")";
    if (shape.layers > 1)
      name += " of layer " + std::to_string(slice);
    if (level > 0)
      name += " of level " + std::to_string(level);
  }
  for (const Component &component : format.components())
    if (bit % (format.size * 8) == component.offset)
      name += std::string(", ") + component.name;
  return name;
}

bool areZeros(Scalar scalar, uint64_t a, uint64_t b, const FloatTolerance &tolerance) {
  if (scalar.toNumber(a) == 0 && scalar.toNumber(b) == 0)
    return tolerance.zerosAreEqual;
  uint64_t exponent = scalar.fromNumber(HUGE_VAL);
  return tolerance.denormalsAreZeros && ((a | b) & exponent) == 0;
}

/// Notes the error between two floats that are not NaN, and says whether it is within the
/// tolerance. A double is met in both of its words, and `isNew` only in one.
bool measure(Scalar scalar, uint64_t a, uint64_t b, const FloatTolerance &tolerance, bool isNew,
             Mismatch &mismatch) {
  uint64_t ulps = scalar.ulpsBetween(a, b);
  double size = std::abs(scalar.toNumber(a));
  double error = std::abs(scalar.toNumber(a) - scalar.toNumber(b));
  if (std::isfinite(error)) {
    mismatch.largestUlps = std::max(mismatch.largestUlps, ulps);
    mismatch.ulpsHistogram.resize(std::bit_width(mismatch.largestUlps) + 1);
    mismatch.ulpsHistogram[std::bit_width(ulps)] += isNew;
    mismatch.largestAbsolute = std::max(mismatch.largestAbsolute, error);
    if (std::isfinite(error / size))
      mismatch.largestRelative = std::max(mismatch.largestRelative, error / size);
  }
  return (tolerance.ulps && ulps <= *tolerance.ulps) ||
         ((tolerance.absolute || tolerance.relative) && std::isfinite(error) &&
          error <= tolerance.absolute.value_or(0) + tolerance.relative.value_or(0) * size);
}

} // namespace

ScalarPosition placeOf(const Resource &resource, uint64_t bit) {
  std::optional<ScalarPosition> place;
  if (const Format *format = findFormat(resource.format)) {
    uint64_t texel = bit - bit % (format->size * 8);
    for (const Component &component : format->components())
      if (bit - texel >= component.offset && bit - texel < component.offset + component.bits)
        place = ScalarPosition{component.scalar(), texel + component.offset};
  } else {
    place = findScalar(resource.layout, 0, bit / 8, nullptr);
  }
  if (place && place->offset + place->scalar.bits <= resource.data.size() * 8)
    return *place;
  return {{Scalar::Kind::Unsigned, 8}, bit - bit % 8};
}

std::optional<Mismatch> compare(const Plan &plan, const Outcome &before, const Outcome &after,
                                const FloatTolerance &tolerance,
                                std::vector<DifferingScalar> *all) {
  Mismatch mismatch;
  bool firstIsNan = true;
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    const Resource &resource = plan.resources[index];
    if (!resource.observed || asText(before.contents[index]) == asText(after.contents[index]))
      continue;
    ByteSpan left = before.contents[index], right = after.contents[index];
    uint64_t last = UINT64_MAX;
    for (size_t offset = 0; offset < left.size(); offset += 4) {
      // Most of a large buffer often agrees.
      constexpr size_t kPage = 4096;
      while (offset % kPage == 0 && offset + kPage < left.size() &&
             std::memcmp(&left[offset], &right[offset], kPage) == 0)
        offset += kPage;
      uint64_t changed = wordAt(left, offset) ^ wordAt(right, offset);
      bool differs = false, onlyNan = true;
      for (uint64_t bit = 0; bit < 32 && changed >> bit; ++bit) {
        if (!(changed >> bit & 1))
          continue;
        ScalarPosition place = placeOf(resource, offset * 8 + bit);
        Scalar scalar = place.scalar;
        bit = place.offset + scalar.bits - 1 - offset * 8;
        uint64_t a = readBits(left, place.offset, scalar.bits);
        uint64_t b = readBits(right, place.offset, scalar.bits);
        bool nan = scalar.isNan(a) && scalar.isNan(b);
        bool numbers = scalar.isFloat() && !scalar.isNan(a) && !scalar.isNan(b);
        bool isNew = std::exchange(last, place.offset) != place.offset;
        if ((nan && tolerance.nansAreEqual) || (numbers && areZeros(scalar, a, b, tolerance)) ||
            (numbers && measure(scalar, a, b, tolerance, isNew, mismatch)))
          continue;
        if (firstIsNan && (!nan || (mismatch.words == 0 && !differs))) {
          mismatch.resource = index;
          mismatch.place = place;
          mismatch.before = a;
          mismatch.after = b;
          firstIsNan = nan;
        }
        if (all && isNew)
          all->push_back({index, place, a, b});
        differs = true;
        onlyNan &= nan;
      }
      mismatch.words += differs;
      mismatch.nanWords += differs && onlyNan;
    }
  }
  return mismatch.words ? std::optional(mismatch) : std::nullopt;
}

std::string describeMember(const Resource &resource, const ScalarPosition &place) {
  std::string name;
  findScalar(resource.layout, 0, place.offset / 8, &name, false);
  return name.empty() ? "its padding" : name;
}

std::string describe(const Resource &resource, const ScalarPosition &place) {
  if (const Format *format = findFormat(resource.format))
    return describeTexel(resource, *format, place.offset);
  std::string name;
  findScalar(resource.layout, 0, place.offset / 8, &name);
  return name.empty() ? "byte " + std::to_string(place.offset / 8) : name;
}

} // namespace spvrt::plan
