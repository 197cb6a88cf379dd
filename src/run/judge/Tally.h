#pragma once

#include "run/judge/Probe.h"

namespace spvrt::run {

/// Adds up the evidence of launches, and says whether it is enough for a pass.
class Tally {
public:
  explicit Tally(const Pair &pair) : pair(pair) {}

  /// Both versions were compared on a launch, on which the original changed `written` words.
  void addClean(const Probe &probe, uint64_t written);
  void addUnclean(const Probe &probe);
  /// For a launch that was of no use for another reason than the profile's.
  void setAside(const Probe &probe, const Verdict &cause);
  void note(std::string text);

  /// The clean launches on which something was written.
  uint32_t usefulLaunches() const { return useful; }
  uint32_t launches() const { return sums.launches; }
  uint32_t count(Kind fault) const;
  bool hasSeenAll() const;
  /// Whether less of a version's blocks has run than the options ask for.
  bool lacksCoverage(bool ofCandidate) const;
  bool addsBlocks(const Probe &probe) const;

  /// Why agreement on these launches proves too little, if it does.
  std::optional<Verdict> findShortfall() const;
  Evidence evidence() const;
  /// The unclean launch whose fault a verdict of this kind, or else a note, tells of. Null for
  /// none.
  const Probe *citedLaunch(Kind kind) const;

private:
  Kind commonestFault() const;
  bool ranAlone() const;

  const Pair &pair;
  Evidence sums;
  /// The second counts those of a single invocation or pixel.
  uint32_t useful = 0, usefulAlone = 0;
  /// Of the original and of the candidate.
  std::array<std::vector<bool>, 2> covered;
  /// For each kind of fault, the first launch that had it.
  std::map<Kind, Probe> faults;
  /// Why the first launch that was set aside was.
  std::optional<Verdict> trouble;
};

} // namespace spvrt::run
