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
/// Odd steps of several sizes also move what takes only the last bits, as `fract` of a large float
/// does.
constexpr uint8_t kStrongUlps[] = {15, 7, 15, 3};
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

bool wasFinite(const DifferingScalar &each) {
  return std::isfinite(each.place.scalar.toNumber(each.before));
}

/// Two NaNs, or zeros of two signs. They count only where the user or the module asks for that.
bool differsOnlyInBits(const DifferingScalar &differing) {
  plan::Scalar scalar = differing.place.scalar;
  return scalar.isFloat() && (distance(differing, differing.after) == 0 ||
                              (scalar.isNan(differing.before) && scalar.isNan(differing.after)));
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
  // Noise that leads to a NaN shows that the scalar feels rounding, but not how much.
  if (!std::isfinite(spread))
    return isSmallChange &&
           static_cast<double>(scalar.ulpsBetween(differing.before, differing.after)) <= kSpreads;
  // Only a small change gets the benefit of the doubt. A larger one has to wait for strong noise.
  double spreads = std::max(2.0, isSmallChange ? kSpreads / noise.ulps : 0);
  return distance(differing, differing.after) <= spread * spreads;
}

/// Moves the scalars that noise explains from `rest` to the result.
std::vector<DifferingScalar> takeRounded(std::vector<DifferingScalar> &rest,
                                         const NoisyRun &runWithNoise) {
  constexpr plan::Noise kWeak[] = {{1, 1, true}, {2, 1, false}, {3, 1, true}};
  constexpr size_t kFew = 4;
  std::vector<DifferingScalar> rounded;
  for (uint16_t pattern = 1, idle = 0; pattern <= kMostPatterns && !rest.empty(); ++pattern) {
    plan::Noise noise =
        pattern <= std::size(kWeak)
            ? kWeak[pattern - 1]
            : plan::Noise{pattern, kStrongUlps[pattern % std::size(kStrongUlps)], pattern % 5 != 0};
    std::optional<Outcome> noisy = runWithNoise(false, noise);
    size_t taken = !noisy ? 0 : std::erase_if(rest, [&](const DifferingScalar &each) {
      return isExplained(each, *noisy, noise) && (rounded.push_back(each), true);
    });
    idle = taken == 0 ? idle + 1 : 0;
    // No noise explains most of what is not finite, so that tells nothing about the others.
    size_t finite = std::ranges::count_if(rest, wasFinite);
    if (idle > kPatience &&
        (finite != 0 ? finite : rest.size()) > std::max(kFew, rounded.size() / 8))
      break;
  }
  return rounded;
}

/// Where a scalar lies: its resource, and its offset.
using Position = std::pair<uint32_t, uint64_t>;

/// The scalars that differ although floats out of range are no excuse, since no overflow or
/// rounding has a share in what the original writes. On ordinary floats that is an infinity or a
/// NaN, such as a mask. On extreme ones it is a number, such as that of a guard or a clamp.
std::set<Position> findDeliberate(std::vector<DifferingScalar> scalars, bool isExtreme,
                                  const NoisyRun &runWithNoise) {
  constexpr plan::Noise kRounding[] = {{2, 1, false}, {5, 15, false}, {10, 7, false}},
                        kInRange[] = {{0, 0, false, true}, {1, 0, false, true}};
  std::erase_if(scalars, [&](const DifferingScalar &each) { return wasFinite(each) != isExtreme; });
  auto dropMoved = [&](bool isCandidate, std::span<const plan::Noise> noises) {
    for (const plan::Noise &noise : noises) {
      std::optional<Outcome> noisy =
          scalars.empty() ? std::nullopt : runWithNoise(isCandidate, noise);
      std::erase_if(scalars, [&](const DifferingScalar &each) {
        if (!noisy)
          return true;
        auto [scalar, offset] = each.place;
        uint64_t usual = isCandidate ? each.after : each.before,
                 bits = plan::readBits(noisy->contents[each.resource], offset, scalar.bits);
        return bits != usual && !(scalar.isNan(bits) && scalar.isNan(usual));
      });
    }
  };
  dropMoved(false, kInRange);
  if (isExtreme) {
    dropMoved(false, kRounding);
    dropMoved(true, kInRange);
  }
  std::set<Position> positions;
  for (const DifferingScalar &each : scalars)
    positions.emplace(each.resource, each.place.offset);
  return positions;
}

/// A scalar jumps if rounding moves it by much, beside both its own size and that of the others.
/// Returns an output in which many of the written scalars do, or nothing.
std::string findUnstableOutput(const Disagreement &found,
                               std::span<const DifferingScalar> rounded) {
  constexpr uint64_t kScalarsForEachJump = 16;
  const plan::Plan &plan = found.probe.plan;
  std::map<uint32_t, double> largest;
  auto sizeOf = [](const DifferingScalar &each) {
    return std::abs(each.place.scalar.toNumber(each.before));
  };
  for (const DifferingScalar &each : rounded)
    if (std::isfinite(sizeOf(each)))
      largest[each.resource] = std::max(largest[each.resource], sizeOf(each));
  std::map<std::string, uint64_t> jumps, written;
  for (const DifferingScalar &each : rounded)
    if (!(distance(each, each.after) <=
          std::max({sizeOf(each) / 16, largest[each.resource] / 256, 0x1p-12})))
      ++jumps[outputOf(plan, each)];
  if (jumps.empty())
    return {};

  Outcome start = found.before;
  for (uint32_t index = 0; index < plan.resources.size(); ++index)
    if (largest.contains(index))
      start.contents[index] = plan.resources[index].data;
  std::vector<DifferingScalar> changed;
  plan::compare(plan, start, found.before, {}, &changed);
  for (const DifferingScalar &each : changed)
    ++written[outputOf(plan, each)];
  for (const auto &[output, count] : jumps)
    if (count * kScalarsForEachJump > written[output])
      return output;
  return {};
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
  std::vector<DifferingScalar> rounded = takeRounded(rest, runWithNoise);
  std::set<Position> deliberate = findDeliberate(rest, isExtreme, runWithNoise);
  auto isOutOfRange = [&](const DifferingScalar &each) {
    return !differsOnlyInBits(each) && (isExtreme || !wasFinite(each)) &&
           !deliberate.contains({each.resource, each.place.offset});
  };
  auto namesOf = [&](std::span<const DifferingScalar> scalars) {
    std::set<std::string> names;
    for (const DifferingScalar &each : scalars)
      names.insert(outputOf(probe.plan, each));
    return names;
  };
  RoundingResult result{namesOf(rounded), findUnstableOutput(found, rounded)};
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
