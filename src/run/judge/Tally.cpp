#include "run/judge/Tally.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

constexpr std::string_view kAdvice =
    "give inputs that suit the shader with --set, --buffer, --spec or --dispatch";

uint32_t countSet(const std::vector<bool> &bits) {
  return static_cast<uint32_t>(std::ranges::count(bits, true));
}

} // namespace

void Tally::addClean(const Probe &probe, uint64_t written) {
  ++sums.launches;
  ++sums.fills;
  useful += written != 0;
  sums.wordsWritten = std::max(sums.wordsWritten, written);
  for (bool isCandidate : {false, true})
    if (const std::optional<plan::Profile> &profile = isCandidate ? probe.second : probe.first) {
      covered[isCandidate].resize(profile->blocks.size());
      for (size_t block = 0; block < profile->blocks.size(); ++block)
        covered[isCandidate][block] = covered[isCandidate][block] || profile->blocks[block];
    }
  usefulAlone += written != 0 &&
                 (probe.launch.source == plan::Launch::Source::Single || probe.launch.isOnePixel);
  sums.isSingleInvocation |= written != 0 && probe.launch.source == plan::Launch::Source::Single;
}

void Tally::addUnclean(const Probe &probe) {
  ++sums.launches;
  ++sums.unclean[probe.first->fault];
  faults.try_emplace(probe.first->fault, probe);
}

void Tally::setAside(const Probe &probe, const Verdict &cause) {
  ++sums.launches;
  sums.wasDisturbed |= cause.kind == Kind::TimedOut || cause.kind == Kind::Crashed;
  if (probe.launch.source == plan::Launch::Source::Fill || !trouble)
    note(formatted("{} was set aside: {}",
                   probe.plan.name.empty() ? "the run" : "fill '" + probe.plan.name + "'",
                   cause.reason));
  if (!trouble)
    trouble = cause;
}

void Tally::note(std::string text) {
  if (std::ranges::count(sums.notes, text) == 0)
    sums.notes.push_back(std::move(text));
}

uint32_t Tally::count(Kind fault) const {
  return sums.unclean.contains(fault) ? sums.unclean.at(fault) : 0;
}

bool Tally::hasSeenAll() const {
  return useful != 0 && countSet(covered[0]) == covered[0].size() &&
         countSet(covered[1]) == covered[1].size();
}

bool Tally::lacksCoverage(bool ofCandidate) const {
  const std::vector<bool> &blocks = covered[ofCandidate];
  return countSet(blocks) * 100.0 <
         pair.policy.options.minCoverage * static_cast<double>(blocks.size());
}

bool Tally::addsBlocks(const Probe &probe) const {
  for (bool isCandidate : {false, true})
    if (const std::optional<plan::Profile> &profile = isCandidate ? probe.second : probe.first)
      for (size_t block = 0; block < profile->blocks.size(); ++block)
        if (profile->blocks[block] &&
            (covered[isCandidate].empty() || !covered[isCandidate][block]))
          return true;
  return false;
}

Kind Tally::commonestFault() const {
  return std::ranges::max_element(sums.unclean, {}, [](auto &each) { return each.second; })->first;
}

bool Tally::ranAlone() const {
  return sums.isSingleInvocation ||
         (useful != 0 && useful == usefulAlone && faults.contains(Kind::Race));
}

const Probe *Tally::citedLaunch(Kind kind) const {
  if (faults.empty())
    return nullptr;
  if (kind == Kind::FewCleanLaunches)
    return &faults.at(commonestFault());
  if (!ranAlone() && 2 * count(Kind::Race) <= sums.launches)
    return nullptr;
  return faults.contains(Kind::Race) ? &faults.at(Kind::Race) : &faults.begin()->second;
}

Evidence Tally::evidence() const {
  Evidence evidence = sums;
  evidence.blocksExecuted = countSet(covered[0]);
  evidence.blocksTotal = covered[0].size();
  evidence.secondBlocksExecuted = countSet(covered[1]);
  evidence.secondBlocksTotal = covered[1].size();
  for (bool isCandidate : {false, true}) {
    std::vector<uint32_t> labels = pair.launcher.labels(isCandidate ? pair.version : 0);
    for (size_t block = 0; block < std::min(labels.size(), covered[isCandidate].size()); ++block)
      evidence.blocks[isCandidate][labels[block]] = covered[isCandidate][block];
    std::vector<bool> changed = isCandidate ? pair.launcher.changedBlocks(pair.version, 0)
                                            : pair.launcher.changedBlocks(0, pair.version);
    for (size_t block = 0; !covered[0].empty() && !covered[1].empty() && block < changed.size();
         ++block) {
      evidence.changedBlocksTotal += changed[block];
      evidence.changedBlocksExecuted += changed[block] && covered[isCandidate][block];
    }
  }
  evidence.isSingleInvocation = ranAlone();
  const Probe *cited = citedLaunch(Kind::None);
  if (evidence.isSingleInvocation)
    evidence.notes.push_back(formatted("it ran as a single invocation, because otherwise {}",
                                       cited ? cited->first->what : "nothing was written"));
  else if (cited)
    evidence.notes.push_back("on most launches " + cited->first->what);
  return evidence;
}

std::optional<Verdict> Tally::findShortfall() const {
  Evidence all = evidence();
  // For the same program one launch will do. A difference needs more chances to show.
  bool areFew = useful == 0 || (!pair.isSameProgram() && uint64_t{useful} * 100 < all.launches);
  if (useful == 0 && trouble)
    return trouble;
  uint32_t unclean = all.launches - all.fills;
  if (areFew && !faults.empty() && unclean > all.fills - useful) {
    Kind commonest = commonestFault();
    return Verdict::inconclusive(
        all.fills == 0 && commonest == Kind::DoesNotEnd ? Kind::DoesNotEnd : Kind::FewCleanLaunches,
        formatted("{} clean and wrote something, and on {} of {} {}; {}",
                  useful == 0 ? "no launch was" : formatted("only {} of the launches were", useful),
                  count(commonest), all.launches, faults.at(commonest).first->what, kAdvice));
  }
  if (useful == 0)
    return Verdict::inconclusive(Kind::NothingWritten,
                                 pair.job.launcher
                                     ? formatted("nothing was written; {}", kAdvice)
                                     : "nothing was written; see that the script starts its "
                                       "outputs with other values than the shaders write");
  if (all.changedBlocksTotal != 0 && all.changedBlocksExecuted == 0)
    return Verdict::inconclusive(Kind::ChangedCodeNotRun,
                                 formatted("no launch reached the changed code; {}", kAdvice));

  double least = pair.policy.options.minCoverage;
  if (least > 0 && (covered[0].empty() || (covered[1].empty() && !pair.isSameProgram())))
    return Verdict::inconclusive(Kind::LowCoverage,
                                 "coverage was not measured, and --min-coverage asks for it");
  for (bool isCandidate : {false, true})
    if (lacksCoverage(isCandidate))
      return Verdict::inconclusive(
          Kind::LowCoverage,
          formatted("only {} of the {} blocks of the {} ran, and --min-coverage asks for {:g}%; {}",
                    countSet(covered[isCandidate]), covered[isCandidate].size(),
                    isCandidate ? "second version" : "original", least, kAdvice));
  return std::nullopt;
}

} // namespace spvrt::run
