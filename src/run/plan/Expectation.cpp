#include "run/plan/Expectation.h"

#include "run/plan/Format.h"
#include "run/plan/Plan.h"

#include <algorithm>
#include <cmath>

namespace spvrt::plan {
namespace {

using Kind = Expectation::Kind;

std::string text(double number) { return kFloat32.toText(kFloat32.fromNumber(number)); }

bool isWithin(double actual, double expected, Tolerance tolerance, double slack = 0) {
  if (std::isnan(actual) || std::isnan(expected))
    return std::isnan(actual) && std::isnan(expected);
  if (std::isinf(actual) || std::isinf(expected))
    return actual == expected;
  return std::fabs(actual - expected) <=
         slack + tolerance.amount * (tolerance.percent ? std::fabs(expected) / 100 : 1);
}

template <typename Number>
bool relates(Kind kind, Number actual, Number expected, bool equal) {
  switch (kind) {
  case Kind::Equal:
    return equal;
  case Kind::NotEqual:
    return !equal;
  case Kind::Less:
    return actual < expected;
  case Kind::LessOrEqual:
    return actual <= expected;
  case Kind::Greater:
    return actual > expected;
  default:
    return actual >= expected;
  }
}

std::string checkProbes(const Expectation &expectation, ByteSpan bytes) {
  constexpr std::array relations{"", "other than ", "below ", "at most ", "above ", "at least "};
  for (size_t index = 0; index < expectation.probes.size(); ++index) {
    auto [offset, scalar, expected] = expectation.probes[index];
    std::string place = "byte " + std::to_string(offset / 8);
    if (offset + scalar.bits > bytes.size() * 8)
      return "has no " + place;
    uint64_t actual = readBits(bytes, offset, scalar.bits);
    double number = scalar.toNumber(actual), wanted = scalar.toNumber(expected);
    bool equal = actual == expected;
    // AmberScript's own allowance for floats, which matters only for those of 64 bits.
    Tolerance tolerance{1e-6, true};
    if (!expectation.tolerances.empty())
      tolerance = expectation.tolerances[index % expectation.tolerances.size()];
    if (scalar.isFloat() || !expectation.tolerances.empty())
      equal = isWithin(number, wanted, tolerance);
    bool holds = relates(expectation.kind, actual, expected, equal);
    if (scalar.isFloat())
      holds = relates(expectation.kind, number, wanted, equal);
    else if (scalar.kind == Scalar::Kind::Signed)
      holds = relates(expectation.kind, scalar.toSigned(actual), scalar.toSigned(expected), equal);
    if (!holds)
      return "holds " + scalar.toText(actual) + " at " + place + ", and should hold " +
             relations.at(static_cast<size_t>(expectation.kind)) + scalar.toText(expected);
  }
  return "";
}

/// What a shader reads, times 255. As in Amber, that holds for integer formats too.
double levelOf(const Component &component, uint64_t bits) {
  double number = component.toNumber(bits);
  if (component.numeric == Numeric::Srgb && component.name != 'A')
    number = number <= 0.04045 ? number / 12.92 : std::pow((number + 0.055) / 1.055, 2.4);
  return number * 255;
}

std::string checkPixels(const Expectation &expectation, const Resource &resource, ByteSpan bytes) {
  const Format *format = findFormat(resource.format);
  auto [left, top, width, height] = expectation.area;
  const Shape &shape = resource.shape;
  if (!format || uint64_t{left} + width > shape.width || uint64_t{top} + height > shape.height ||
      shape.texels() * format->size > bytes.size())
    return "has only " + std::to_string(shape.width) + "x" + std::to_string(shape.height) +
           " pixels";
  for (uint64_t y = top; y < top + height; ++y)
    for (uint64_t x = left; x < left + width; ++x)
      for (size_t channel = 0; channel < std::min<size_t>(4, expectation.color.size()); ++channel) {
        const Component *component = format->find("RGBA"[channel]);
        if (!component && channel == 0)
          component = &format->components().front();
        if (!component)
          continue;
        uint64_t offset = (y * shape.width + x) * format->size * 8 + component->offset;
        double level = levelOf(*component, readBits(bytes, offset, component->bits));
        // Amber's default is half a step, and its percentages are of the color that is found.
        Tolerance tolerance{0.002 * 255};
        if (!expectation.tolerances.empty())
          tolerance = expectation.tolerances[channel % expectation.tolerances.size()];
        constexpr double rounding = 1e-4;
        if (!isWithin(expectation.color[channel], level, tolerance, rounding))
          return "has " + std::string(1, component->name) + " = " + text(level) + " at pixel (" +
                 std::to_string(x) + ", " + std::to_string(y) + "), and should have " +
                 text(expectation.color[channel]);
      }
  return "";
}

/// Calls `visit` with the index of a scalar within its element, and its bit in the resource.
template <typename Visit>
void forEachScalar(const Expectation &expectation, size_t size, Visit visit) {
  for (uint64_t start = 0; expectation.stride && start < size; start += expectation.stride)
    for (size_t index = 0; index < expectation.probes.size(); ++index)
      if (const Probe &probe = expectation.probes[index];
          start * 8 + probe.offset + probe.scalar.bits <= size * 8)
        visit(index, probe.scalar, start * 8 + probe.offset);
}

std::string checkPair(const Expectation &expectation, ByteSpan a, ByteSpan b,
                      const std::string &other) {
  if (a.size() != b.size())
    return "has " + std::to_string(a.size()) + " bytes, and " + other + " has " +
           std::to_string(b.size());
  if (expectation.kind == Kind::SameBytes) {
    size_t same = std::mismatch(a.begin(), a.end(), b.begin()).first - a.begin();
    return same == a.size() ? "" : "differs from " + other + " at byte " + std::to_string(same);
  }

  double squares = 0, count = 0;
  std::vector<std::array<double, 256>> surplus(expectation.probes.size());
  forEachScalar(expectation, a.size(), [&](size_t index, Scalar scalar, uint64_t bit) {
    uint64_t first = readBits(a, bit, scalar.bits), second = readBits(b, bit, scalar.bits);
    squares += std::pow(scalar.toNumber(first) - scalar.toNumber(second), 2);
    ++surplus[index][first & 0xFF];
    --surplus[index][second & 0xFF];
    ++count;
  });
  double distance = std::sqrt(squares / count);
  if (expectation.kind == Kind::CloseHistograms) {
    distance = 0;
    for (const std::array<double, 256> &bins : surplus) {
      double carried = 0, moved = 0;
      for (double bin : bins)
        moved += std::fabs(carried += bin);
      distance = std::max(distance, moved / 256 / (count / static_cast<double>(surplus.size())));
    }
  }
  double allowed = expectation.tolerances.empty() ? 0 : expectation.tolerances[0].amount;
  if (distance <= allowed)
    return "";
  return "is " + text(distance) + " away from " + other + ", and may be " + text(allowed);
}

} // namespace

std::vector<std::string> checkExpectations(const Plan &plan, const Outcome &outcome) {
  std::vector<std::string> misses;
  for (const Expectation &expectation : plan.expectations) {
    if (std::max(expectation.resource, expectation.other) >= plan.resources.size()) {
      misses.emplace_back("an expectation names no resource");
      continue;
    }
    const Resource &resource = plan.resources[expectation.resource];
    ByteSpan bytes = outcome.contents[expectation.resource];
    std::string miss;
    if (expectation.kind < Kind::Pixels)
      miss = checkProbes(expectation, bytes);
    else if (expectation.kind == Kind::Pixels)
      miss = checkPixels(expectation, resource, bytes);
    else
      miss = checkPair(expectation, bytes, outcome.contents[expectation.other],
                       plan.resources[expectation.other].name);
    misses.push_back(miss.empty() ? miss
                                  : "line " + std::to_string(expectation.line) + ": " +
                                        resource.name + " " + miss);
  }
  return misses;
}

} // namespace spvrt::plan
