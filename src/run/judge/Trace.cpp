#include "run/judge/Trace.h"

#include "run/harness/Varyings.h"

namespace spvrt::run {
namespace {

class Tracer {
public:
  Tracer(const Pair &pair, const Probe &probe, bool isCandidate)
      : pair(pair), probe(probe), isCandidate(isCandidate), version(pair.versionOf(isCandidate)) {}

  Trace trace(const std::optional<plan::Mismatch> &mismatch) const {
    Trace trace;
    if (const std::optional<plan::Profile> &profile = isCandidate ? probe.second : probe.first) {
      std::vector<uint32_t> labels = pair.programs->labels(version);
      for (size_t block = 0; block < labels.size(); ++block)
        if (profile->coverage.blocks[block])
          trace.blocks.push_back(labels[block]);
      if (Kind fault = isCandidate ? probe.secondFault() : profile->gravestFault();
          fault != Kind::None)
        for (uint32_t instruction : {findFault(*profile, fault), findConflicting(*profile, fault)})
          if (uint32_t origin = pair.programs->originOf(version, instruction))
            trace.faults.push_back(origin);
    }
    if (mismatch)
      trace.store = findStore(*mismatch);
    return trace;
  }

private:
  Prober::Trial run(const plan::Watch &watch) const {
    return Prober(pair).runForm(probe, isCandidate, {.watch = watch});
  }

  uint32_t findFault(const plan::Profile &profile, Kind fault) const {
    if (profile.tooShort == plan::kNone)
      return profile.faults.at(fault).instruction;
    Prober::Trial trial =
        run({profile.tooShort, probe.plan.resources[profile.tooShort].data.size()});
    return trial.profile ? trial.profile->overrunAt : 0;
  }

  uint32_t findConflicting(const plan::Profile &profile, Kind fault) const {
    if (uint32_t known = profile.faults.at(fault).other; known != 0 || fault != Kind::Race)
      return known;
    Prober::Trial trial = run({.access = profile.faults.at(fault).instruction});
    return trial.profile && trial.profile->has(Kind::Race) ? trial.profile->conflicting : 0;
  }

  std::optional<uint32_t> findStore(const plan::Mismatch &mismatch) const {
    const plan::ScalarPosition &place = mismatch.place;
    Prober::Trial trial = run({mismatch.resource, place.offset / 8});
    if (!trial.profile || trial.profile->isUnsafe())
      return std::nullopt;
    uint32_t writer = trial.profile->writer;
    if (writer == 0 && place.scalar.bits == 32)
      writer = readTag(mismatch, *trial.profile);
    if (uint32_t origin = pair.programs->originOf(version, writer))
      return origin;
    uint64_t value = isCandidate ? mismatch.after : mismatch.before;
    bool isAsBefore = value == harness::kSentinel ||
                      value == plan::readBits(probe.plan.resources[mismatch.resource].data,
                                              place.offset, place.scalar.bits);
    return writer == 0 && isAsBefore ? std::optional(0U) : std::nullopt;
  }

  /// The store whose tag arrives in the word, a byte at a time. A byte is a tag only if inverting
  /// the tags inverts it, and if they lead the shader through no other blocks. 0 if there is none.
  uint32_t readTag(const plan::Mismatch &mismatch, const plan::Profile &untagged) const {
    uint32_t number = 0;
    for (uint32_t shift = 0; shift < 32; shift += 8) {
      std::array<uint32_t, 2> bytes{};
      for (uint32_t mask : {0U, 0xFFU}) {
        Prober::Trial trial = run({mismatch.resource, mismatch.place.offset / 8, shift, mask});
        if (!trial.profile || trial.profile->coverage.blocks != untagged.coverage.blocks)
          return 0;
        bytes[mask != 0] = mask ^ plan::readBits(trial.outcome.contents[mismatch.resource],
                                                 mismatch.place.offset, 8);
      }
      if (bytes[0] != bytes[1])
        return 0;
      number |= bytes[0] << shift;
    }
    return number;
  }

  const Pair &pair;
  const Probe &probe;
  bool isCandidate;
  uint32_t version;
};

} // namespace

std::array<Trace, 2> traceLaunch(const Pair &pair, const Probe &probe, const Finding *finding) {
  if (!pair.policy.traces || pair.programs->labels(0).empty())
    return {};
  std::optional<plan::Mismatch> mismatch;
  if (finding)
    mismatch = finding->mismatch;
  return {Tracer(pair, probe, false).trace(mismatch), Tracer(pair, probe, true).trace(mismatch)};
}

} // namespace spvrt::run
