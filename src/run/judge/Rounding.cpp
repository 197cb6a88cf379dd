#include "run/judge/Rounding.h"

#include "run/judge/Differences.h"

#include <algorithm>
#include <cmath>

namespace spvrt::run {
namespace {

using plan::DifferingScalar;
using plan::Outcome;

/// A difference is put down to rounding up to this multiple of what noise of one ULP does.
constexpr double kSpreads = 16;
/// Noise that also moves exact results would break ties, so it explains only a small change
/// in a float, and no jump.
constexpr double kLargestSmallChange = 0x1p-7;
/// Strong noise finds the scalars that jump, as at a `floor`. A pattern misses one half the time.
constexpr uint8_t kStrongUlps = 16;
constexpr uint16_t kMostPatterns = 32, kPatience = 5;

/// The resource and the member, such as `buffer 'B' at 0.1, items[].x`.
std::string outputOf(const plan::Plan &plan, const DifferingScalar &scalar) {
  const plan::Resource &resource = plan.resources[scalar.resource];
  if (resource.format != VK_FORMAT_UNDEFINED)
    return resource.name;
  return resource.name + ", " + plan::describeMember(resource, scalar.place);
}

double distance(const DifferingScalar &scalar, uint64_t bits) {
  return std::abs(scalar.place.scalar.toNumber(bits) - scalar.place.scalar.toNumber(scalar.before));
}

/// Two NaNs, or zeros of two signs. They count only where the user or the module asks for that.
bool differsOnlyInBits(const DifferingScalar &differing) {
  plan::Scalar scalar = differing.place.scalar;
  return scalar.isFloat() && (distance(differing, differing.after) == 0 || (scalar.isNan(differing.before) && scalar.isNan(differing.after)));
}

bool isExplained(const DifferingScalar &differing, const Outcome &noisy, const plan::Noise &noise) {
  auto [scalar, offset] = differing.place;
  uint64_t moved = plan::readBits(noisy.contents[differing.resource], offset, scalar.bits);
  bool isSmallChange =
      scalar.isFloat() && distance(differing, differing.after) <
                              kLargestSmallChange * std::abs(scalar.toNumber(differing.before));
  if (!noise.sparesExact && !isSmallChange)
    return false;
  if (differsOnlyInBits(differing))
    return false;
if (moved == differing.after || (scalar.isNan(moved) && scalar.isNan(differing.after)))
    return true;
  double spread = distance(differing, moved);
  return std::isfinite(spread) &&
         distance(differing, differing.after) <= spread * std::max(2.0, kSpreads / noise.ulps);
}

/// Moves the scalars that noise explains from `rest` to the result.
std::vector<DifferingScalar> takeRounded(std::vector<DifferingScalar> &rest,
                                         const NoisyRun &runWithNoise) {
  constexpr plan::Noise kWeak[] = {{1, 1, true}, {2, 1, false}, {3, 1, true}};
  constexpr size_t kFew = 4;
  std::vector<DifferingScalar> rounded;
  for (uint16_t pattern = 1, idle = 0; pattern <= kMostPatterns && !rest.empty(); ++pattern) {
    plan::Noise noise = pattern <= std::size(kWeak)
                            ? kWeak[pattern - 1]
                            : plan::Noise{pattern, kStrongUlps, pattern % 4 != 0};
    std::optional<Outcome> noisy = runWithNoise(noise);
    size_t taken = !noisy ? 0 : std::erase_if(rest, [&](const DifferingScalar &each) {
      return isExplained(each, *noisy, noise) && (rounded.push_back(each), true);
    });
    idle = taken == 0 ? idle + 1 : 0;
    if (idle > kPatience && rest.size() > std::max(kFew, rounded.size() / 8))
      break;
  }
  return rounded;
}

/// The scalars that rounding has moved by much, beside both their own size and that of the others.
uint64_t countJumps(std::span<const DifferingScalar> rounded) {
  std::map<uint32_t, double> largest;
  auto sizeOf = [](const DifferingScalar &each) {
    return std::abs(each.place.scalar.toNumber(each.before));
  };
  for (const DifferingScalar &each : rounded)
    if (std::isfinite(sizeOf(each)))
      largest[each.resource] = std::max(largest[each.resource], sizeOf(each));
  return std::ranges::count_if(rounded, [&](const DifferingScalar &each) {
    return !(distance(each, each.after) <=
             std::max({sizeOf(each) / 16, largest[each.resource] / 256, 0x1p-12}));
  });
}

void excuse(std::span<const DifferingScalar> scalars, Outcome &after) {
  for (const DifferingScalar &each : scalars)
    plan::writeBits(after.contents[each.resource], each.place.offset, each.place.scalar.bits,
                    each.before);
}

} // namespace

Finding judgeOutputs(const Disagreement &found, const NoisyRun &runWithNoise) {
  const auto &[pair, probe, before, after, first] = found;
  std::vector<DifferingScalar> rest;
  pair.compare(probe.plan, before, after, &rest);
  std::set<uint32_t> differing;
  for (const DifferingScalar &each : rest)
    differing.insert(each.resource);

  // Overflow, underflow and 0 / 0 come and go with the order of operations, and no noise shows
  // that.
  bool isExtreme = pair.launches->hasExtremeFloats(probe.launch);
  auto isOutOfRange = [&](const DifferingScalar &each) {
    return !differsOnlyInBits(each) && (isExtreme || !std::isfinite(each.place.scalar.toNumber(each.before)));
  };
  std::vector<DifferingScalar> rounded = takeRounded(rest, runWithNoise);
  auto namesOf = [&](std::span<const DifferingScalar> scalars) {
    std::set<std::string> names;
    for (const DifferingScalar &each : scalars)
      names.insert(outputOf(probe.plan, each));
    return names;
  };
  RoundingResult result{namesOf(rounded), countJumps(rounded)};
  Outcome shown = after;
  if (!rest.empty())
    excuse(rounded, shown);
  if (std::ranges::all_of(rest, isOutOfRange)) {
    result.outOfRange = namesOf(rest);
  } else {
    std::vector<DifferingScalar> lesser;
    std::ranges::copy_if(rest, std::back_inserter(lesser), isOutOfRange);
    excuse(lesser, shown);
  }

  Finding finding =
      findingOn({pair, probe, before, shown, *pair.compare(probe.plan, before, shown)},
                Status::Fail, rest.empty() ? Kind::RoundingDiffers : Kind::BitsDiffer,
                rest.empty() ? "the outputs differ only by rounding: " : "");
  Difference &difference = *finding.objection->difference;
  difference.isOutOfRange = !result.outOfRange.empty();
  std::set<std::string> different = namesOf(rest);
  difference.differentOutputs.assign(different.begin(), different.end());
  std::ranges::set_difference(result.outputs, different,
                              std::back_inserter(difference.roundedOutputs));
  for (uint32_t index = 0; index < probe.plan.resources.size(); ++index)
    if (const plan::Resource &resource = probe.plan.resources[index];
        resource.observed && !differing.contains(index) && before.contents[index] != resource.data)
      difference.sameOutputs.push_back(resource.name);
  finding.objection->reason += listOutputs(difference);
  if (rest.empty())
    finding.objection->advice = "--allow-rounding lets that pass";
  finding.rounding = std::move(result);
  return finding;
}

} // namespace spvrt::run
