#include "run/judge/Footprint.h"

#include "run/harness/Draft.h"
#include "run/judge/Probe.h"
#include "run/plan/Arrays.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>
#include <cstring>

namespace spvrt::run {
namespace {

/// The workgroups along an axis that every device can launch.
constexpr uint32_t kMostGroups = 65535;

/// A shader that writes more and more up to so many invocations is taken never to stop.
constexpr uint64_t kMostInvocations = 1 << 20;

/// How many elements of an array have some property.
struct Count {
  uint64_t have = 0, lack = 0;
  /// The index of the first that lacks it, and one more than that of the last that has it.
  uint64_t firstLacking = 0, end = 0;
};

template <typename Test>
Count countElements(const plan::Array &array, Test test) {
  Count count;
  for (uint64_t index = 0; index < array.count; ++index) {
    uint64_t begin = array.offset + index * array.stride;
    if (test(begin, begin + array.stride)) {
      ++count.have;
      count.end = index + 1;
    } else if (count.lack++ == 0) {
      count.firstLacking = index;
    }
  }
  return count;
}

Count countUsed(const plan::Array &array, const plan::Accessed &accessed) {
  return countElements(array, [&](uint64_t begin, uint64_t end) {
    return accessed.wasRead(begin, end) || accessed.wasWritten(begin, end);
  });
}

/// Such as `'a' in buffer 'In' at 0.0 was not read`.
std::string tell(const plan::Resource &resource, const plan::Array &array, const Count &count,
                 std::string_view verb) {
  std::string name =
      array.name.empty() ? resource.name : formatted("'{}' in {}", array.name, resource.name);
  if (count.have == 0)
    return formatted("{} was not {}", name, verb);
  return formatted("{} of the {} {} of {} {} not {}, the first at index {}", count.lack,
                   count.have + count.lack,
                   resource.format == VK_FORMAT_UNDEFINED ? "elements" : "texels", name,
                   count.lack == 1 ? "was" : "were", verb, count.firstLacking);
}

class Fitter {
public:
  Fitter(const plan::LaunchSource &launches, const Measure &measure)
      : launches(launches), measure(measure), given(launches.givenData()) {}

  std::optional<Footprint> fit(plan::Launch launch) {
    std::optional<Footprint> first = measure(launch);
    if (given.empty() || given.freeAxes == std::array<bool, 3>{})
      return first;
    if (!first) { // The usual dispatch may reach past the end of the data.
      for (size_t axis = 0; axis < 3; ++axis)
        if (given.freeAxes[axis])
          launch = launches.resized(launch, axis, 1);
      if (!(first = measure(launch)))
        return first;
    }
    best = rate(std::move(*first));
    while (growAlongAnyAxis([&] { return best.shortfall > 1; }, &Rated::usedElements))
      ;
    // All of the data may have been read before all results are written, as in a stencil.
    Footprint covering = best.footprint;
    uint64_t most = std::max(kMostInvocations, 8 * launches.invocations(covering.launch));
    auto hasRoom = [&] { return launches.invocations(best.footprint.launch) < most; };
    best.shortfall = 2;
    while (growAlongAnyAxis(hasRoom, &Rated::writtenBytes))
      best.shortfall = 2;
    covering.isOpenEnded =
        !hasRoom() || std::ranges::max(best.footprint.launch.arguments) >= kMostGroups;
    covering.isOpenEnded &= covering.launch != best.footprint.launch;
    Footprint chosen = covering.isOpenEnded ? std::move(covering) : std::move(best.footprint);
    chosen.plan = launches.plan(chosen.launch);
    return chosen;
  }

private:
  struct Rated {
    /// Without its plan, which holds a copy of all data.
    Footprint footprint;
    /// Of the given arrays, and of all buffers.
    uint64_t usedElements = 0, writtenBytes = 0;
    /// The factor by which the used part of the worst array falls short of the whole.
    double shortfall = 1;
  };

  Rated rate(Footprint footprint) const {
    Rated rated;
    for (const std::vector<uint32_t> *resources : {&given.contents, &given.lengths})
      for (uint32_t resource : *resources)
        for (const plan::Array &array : plan::arraysOf(footprint.plan.resources[resource]))
          if (footprint.accessed.contains(resource) && !array.isSingle) {
            Count count = countUsed(array, footprint.accessed.at(resource));
            rated.usedElements += count.have;
            double factor = count.have == 0 ? 2 : 1 + 1.0 * count.lack / count.have;
            rated.shortfall = std::max(rated.shortfall, factor);
          }
    for (const auto &[resource, accessed] : footprint.accessed)
      rated.writtenBytes += accessed.countWritten();
    footprint.plan = {};
    rated.footprint = std::move(footprint);
    return rated;
  }

  bool growAlongAnyAxis(const std::function<bool()> &isWanted, uint64_t Rated::*score) {
    bool hasGrown = false;
    for (size_t axis = 0; axis < 3; ++axis)
      hasGrown |= given.freeAxes[axis] && isWanted() && grow(axis, score);
    return hasGrown;
  }

  /// Tries a larger dispatch and, if that has a fault, finds the largest that has none.
  bool grow(size_t axis, uint64_t Rated::*score) {
    plan::Launch launch = best.footprint.launch;
    uint32_t safe = launch.arguments[axis];
    // With several axes, nothing says how the shortfall divides among them.
    double factor = std::ranges::count(given.freeAxes, true) == 1 ? best.shortfall : 2;
    auto groups = static_cast<uint32_t>(std::min<double>(std::ceil(safe * factor), kMostGroups));
    uint64_t before = best.*score;
    // The dispatch so far often ends where the data does, which one more workgroup shows.
    uint32_t unsafe = groups + 1, next = safe + 1;
    for (; groups > safe;
         groups = safe < next && next < unsafe ? next : safe + (unsafe - safe) / 2) {
      std::optional<Footprint> tried = measure(launches.resized(launch, axis, groups));
      if (!tried || (tried->hasRace && !best.footprint.hasRace)) {
        unsafe = groups;
        continue;
      }
      safe = groups;
      if (Rated rated = rate(std::move(*tried)); rated.*score > best.*score)
        best = std::move(rated);
    }
    return best.*score > before;
  }

  const plan::LaunchSource &launches;
  const Measure &measure;
  const plan::GivenData given;
  Rated best;
};

} // namespace

Measure measureByProbes(const Pair &pair) {
  return [&pair](const plan::Launch &launch) -> std::optional<Footprint> {
    Pair alone = pair;
    alone.likeness = Likeness::SameProgram;
    Probe probe = Prober(alone).probe({.launch = launch, .mayBeLong = true, .marksAccesses = true});
    if (!probe.first || probe.first->isUnsafe())
      return std::nullopt;
    return Footprint{probe.launch, std::move(probe.plan), probe.first->has(Kind::Race),
                     std::move(probe.first->accessed)};
  };
}

std::optional<Footprint> fitToData(const plan::LaunchSource &launches, const plan::Launch &launch,
                                   const Measure &measure) {
  return Fitter(launches, measure).fit(launch);
}

std::vector<std::string> findUnreadData(const Footprint &footprint, const plan::GivenData &given) {
  std::vector<std::string> clauses;
  if (footprint.isOpenEnded)
    clauses.emplace_back("a larger dispatch would write more, and the data sets no end to that");
  for (uint32_t index : given.contents) {
    const plan::Resource &resource = footprint.plan.resources[index];
    auto accessed = footprint.accessed.find(index);
    if (accessed == footprint.accessed.end())
      clauses.push_back(formatted("it is not known how much of {} was read", resource.name));
    else if (countUsed({.stride = resource.data.size()}, accessed->second).have == 0)
      clauses.push_back(resource.name + " was not read");
    else // A block often has single members for other shaders.
      for (const plan::Array &array : plan::arraysOf(resource))
        if (Count count = countUsed(array, accessed->second); count.lack != 0 && !array.isSingle)
          clauses.push_back(tell(resource, array, count, resource.isOnlyRead ? "read" : "used"));
  }
  return clauses;
}

std::vector<std::string> trimOutputs(plan::Plan &plan, const plan::Outcome &outcome,
                                     const std::optional<Footprint> &footprint,
                                     const plan::GivenData &given) {
  std::vector<std::string> clauses;
  for (uint32_t index = 0; index < plan.resources.size(); ++index) {
    plan::Resource &resource = plan.resources[index];
    if (!resource.observed || resource.isOnlyRead)
      continue;
    bool isGiven = std::ranges::count(given.contents, index) > 0;
    const plan::Accessed *accessed =
        footprint && footprint->accessed.contains(index) ? &footprint->accessed.at(index) : nullptr;
    auto wasWritten = [&](uint64_t begin, uint64_t end) {
      size_t size = std::min<uint64_t>(end, resource.data.size()) - begin;
      return accessed
                 ? accessed->wasWritten(begin, end)
                 : std::memcmp(&resource.data[begin], &outcome.contents[index][begin], size) != 0;
    };
    std::vector<plan::Array> arrays = plan::arraysOf(resource);
    for (plan::Array &array : arrays) {
      Count count = countElements(array, wasWritten);
      if (count.have == 0 && (isGiven || (accessed && countUsed(array, *accessed).have != 0)))
        continue; // This member is an input.
      // An unchanged value may have been written all the same, so only marks can cut an array.
      if (&array == &arrays.back() && accessed && count.have != 0 &&
          std::ranges::count(given.unsized, index) > 0) {
        harness::lastMember(resource.layout).count = array.count = count.end;
        count = countElements(array, wasWritten);
      }
      if (count.lack != 0)
        clauses.push_back(tell(resource, array, count, "written") +
                          (isGiven ? "; your values are saved there" : "; filler is saved there"));
    }
  }
  return clauses;
}

} // namespace spvrt::run
