#include "run/judge/Decide.h"

#include "run/judge/Totals.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::run {
namespace {

using Type = LaunchResult::Type;
using Node = plan::ChangedCode::Node;
/// Why the versions cannot be said to agree, if there is a reason.
using Doubt = std::optional<Verdict>;

/// The results, with what follows from them for the question.
struct Facts {
  Facts(const Question &question, const std::deque<LaunchResult> &results)
      : question(question), results(results) {
    for (const LaunchResult &result : results) {
      totals.add(result);
      rounded.insert(result.rounding.outputs.begin(), result.rounding.outputs.end());
    }
    for (size_t version : {0, 1})
      untested[version] = question.changedCode[version].findUntested(totals.tested[version]);
  }

  /// Whether its failure is on floats out of range, in outputs that are rounded differently anyway.
  bool isExcused(const LaunchResult &result) const {
    return !result.rounding.outOfRange.empty() &&
           std::ranges::includes(rounded, result.rounding.outOfRange);
  }

  /// A real difference on any launch comes before one of rounding. Null if none fails.
  const LaunchResult *worstFailure() const {
    auto rankOf = [&](const LaunchResult &result) {
      if (!result.objection || !result.objection->failed() || isExcused(result))
        return 0;
      return result.endsSearch() ? 3 : result.objection->kind == Kind::RoundingDiffers ? 1 : 2;
    };
    auto worst = std::ranges::max_element(results, {}, rankOf);
    return worst != results.end() && rankOf(*worst) != 0 ? &*worst : nullptr;
  }

  bool needsEvidence() const {
    return !plan::isKnownEqual(question.likeness) && !question.isSearched;
  }

  std::string advice(const char *forScripts = "give the script inputs that do") const {
    return question.hasStoredLaunches
               ? forScripts
               : "give inputs that suit the shader with --set, --buffer, --spec or --dispatch";
  }

  /// The unclean launch that best tells why only single invocations were clean. May be null.
  const LaunchResult *causeOfSingleInvocations() const {
    if (auto race = totals.firstUnclean.find(Kind::Race); race != totals.firstUnclean.end())
      return race->second;
    return totals.unclean.empty() ? nullptr : totals.firstUnclean.at(totals.commonestFault());
  }

  std::string tellOfSingleInvocations() const {
    const LaunchResult *cause = causeOfSingleInvocations();
    return formatted("it ran as a single invocation, because otherwise {}",
                     cause ? cause->first->gravest().what : "nothing was written");
  }

  const Question &question;
  const std::deque<LaunchResult> &results;
  Totals totals;
  /// The outputs that differ by rounding on some launch.
  std::set<std::string> rounded;
  std::array<std::vector<const Node *>, 2> untested;
};

uint32_t countSet(const std::vector<bool> &bits) {
  return static_cast<uint32_t>(std::ranges::count(bits, true));
}

/// What a launch's failure means where a proof rules it out. No proof says that a driver survives.
Verdict weighAgainstProof(Verdict failure, Likeness likeness) {
  if (!plan::isProved(likeness) || failure.kind == Kind::Crashed)
    return failure;
  if (likeness == Likeness::ProvedWhereDefined &&
      (failure.kind == Kind::BitsDiffer || failure.kind == Kind::UndefinedResult)) {
    failure.status = Status::Inconclusive;
    failure.kind = Kind::UndefinedResult;
    failure.reason.insert(0, "the versions are proved equal but for a value that the original "
                             "leaves undefined: ");
    return failure;
  }
  failure.kind = Kind::ProvedButDiffers;
  failure.reason.insert(0,
                        "the versions are proved equal, so the driver or the prover is at fault: ");
  return failure;
}

Doubt findFailure(const Facts &facts) {
  if (const LaunchResult *worst = facts.worstFailure())
    return weighAgainstProof(*worst->objection, facts.question.likeness);
  return std::nullopt;
}

Doubt findObjection(const Facts &facts) {
  for (const LaunchResult &result : facts.results) {
    if (facts.isExcused(result))
      continue;
    if (result.objection && result.type != Type::SetAside)
      return result.objection;
    if (result.objection && facts.question.needsOrdinaryFills && !result.isExtreme) {
      Verdict verdict = *result.objection;
      verdict.reason += formatted(" (fill '{}')", result.name);
      return verdict;
    }
  }
  return std::nullopt;
}

Doubt findTooFewLaunches(const Facts &facts) {
  const Totals &totals = facts.totals;
  uint32_t useful = totals.usefulLaunches;
  if (useful == 0 && totals.firstSetAside)
    return totals.firstSetAside->objection;
  // For versions that are known to be equal one launch will do. A difference needs more chances to
  // show.
  bool areTooFew =
      useful == 0 || (facts.needsEvidence() && uint64_t{useful} * 100 < totals.launches);
  uint32_t lostLaunches = totals.launches - totals.cleanLaunches;
  uint32_t idleLaunches = totals.cleanLaunches - useful;
  if (areTooFew && !totals.unclean.empty() && lostLaunches > idleLaunches) {
    Kind commonest = totals.commonestFault();
    bool neverEnds = totals.cleanLaunches == 0 && commonest == Kind::DoesNotEnd;
    return Verdict::inconclusive(
        neverEnds ? Kind::DoesNotEnd : Kind::FewCleanLaunches,
        formatted("{} clean and wrote something, and on {} of {} {}",
                  useful == 0 ? "no launch was" : formatted("only {} of the launches were", useful),
                  totals.unclean.at(commonest), totals.launches,
                  totals.firstUnclean.at(commonest)->first->gravest().what),
        facts.advice("give the script inputs that suit its shaders"));
  }
  if (useful != 0)
    return std::nullopt;
  std::string reason = "nothing was written";
  if (auto open = std::ranges::find_if(
          facts.results,
          [](const LaunchResult &each) { return each.first && !each.first->undefined.empty(); });
      open != facts.results.end())
    reason += " but undefined values: " + open->first->undefined.front().cause.what;
  return Verdict::inconclusive(Kind::NothingWritten, std::move(reason),
                               facts.advice("see that the script starts its outputs with other "
                                            "values than the shaders write"));
}

/// Where an error in the last bit can move much of the output anywhere, it would hide any fault.
Doubt findUnstableOutput(const Facts &facts) {
  constexpr uint32_t kLaunchesForEachUnstable = 8;
  std::map<std::string, uint32_t> counts;
  for (const LaunchResult &result : facts.results)
    if (const std::string &output = result.rounding.unstableOutput;
        !output.empty() &&
        ++counts[output] * kLaunchesForEachUnstable > facts.totals.usefulLaunches)
      return Verdict::inconclusive(
          Kind::RoundingDiffers,
          formatted("rounding may explain all that differs, but it moves {} so far that a real "
                    "difference would not be told from it",
                    output),
          "compare with --atol or --rtol, on inputs like the application's");
  if (facts.rounded.empty() || facts.question.allowsRounding)
    return std::nullopt;
  return Verdict::inconclusive(
      Kind::RoundingDiffers,
      "the outputs differ by rounding, and only on launches with floats out of range",
      "--allow-rounding lets that pass");
}

Doubt findLowCoverage(const Facts &facts) {
  double least = facts.question.minCoverage;
  const std::array<plan::Coverage, 2> &covered = facts.totals.covered;
  if (least > 0 &&
      (covered[0].blocks.empty() ||
       (covered[1].blocks.empty() && facts.question.likeness != Likeness::SameProgram)))
    return Verdict::inconclusive(Kind::LowCoverage,
                                 "coverage was not measured, and --min-coverage asks for it");
  for (bool isCandidate : {false, true})
    if (const std::vector<bool> &blocks = covered[isCandidate].blocks;
        facts.totals.lacksCoverage(isCandidate, least))
      return Verdict::inconclusive(
          Kind::LowCoverage,
          formatted("only {} of the {} blocks of the {} ran, and --min-coverage asks for {:g}%",
                    countSet(blocks), blocks.size(), isCandidate ? "second version" : "original",
                    least),
          facts.advice("give the script inputs that reach more"));
  return std::nullopt;
}

Doubt findSingleInvocation(const Facts &facts) {
  if (!facts.totals.isSingleInvocation())
    return std::nullopt;
  return Verdict::inconclusive(Kind::SingleInvocation, facts.tellOfSingleInvocations(),
                               "mend the original, or " + facts.advice());
}

Doubt findNonFiniteOutput(const Facts &facts) {
  if (facts.totals.hasFiniteValues)
    return std::nullopt;
  return Verdict::inconclusive(Kind::NoFiniteValues,
                               "every output was NaN or infinite, such as " +
                                   facts.totals.nonFinitePlace,
                               facts.advice("give the script inputs on which they are finite"));
}

Doubt findUntestedCode(const Facts &facts) {
  if (facts.untested[0].empty() && facts.untested[1].empty())
    return std::nullopt;
  // What is missing first says most about the inputs that would help.
  enum class Lack : uint8_t { Block, Defined, Repeat, Path, Number };
  constexpr std::array kReasons{
      "no launch reached the changed code",
      "the changed code ran only on launches whose outputs were partly undefined, or all NaN",
      "no launch repeated the loop around the changed code",
      "no launch took a path that depends on the changed code",
      "the changed code led only to NaNs"};
  std::map<Lack, std::array<Trace, 2>> byLack;
  for (size_t version : {0, 1}) {
    plan::Coverage tested = facts.totals.tested[version];
    tested.ignoresNans = true;
    std::vector<const Node *> others = facts.question.changedCode[version].findUntested(tested);
    for (const Node *node : facts.untested[version]) {
      Lack lack =
          !tested.has(node->block) && !node->isOnlyAffected
              ? (facts.totals.covered[version].has(node->block) ? Lack::Defined : Lack::Block)
          : !tested.hasAll(node->repeats)            ? Lack::Repeat
          : std::ranges::binary_search(others, node) ? Lack::Path
                                                     : Lack::Number;
      byLack[lack][version].suspects.push_back(node->instruction);
    }
  }
  const auto &[lack, traces] = *byLack.begin();
  Verdict verdict =
      Verdict::inconclusive(lack == Lack::Number ? Kind::NoFiniteValues : Kind::ChangedCodeNotRun,
                            kReasons[static_cast<size_t>(lack)], facts.advice());
  verdict.traces = traces;
  return verdict;
}

Doubt findUnsoughtRaces(const Facts &facts) {
  const std::optional<plan::BlindSpot> &blindSpot = facts.totals.blindSpot;
  if (!blindSpot)
    return std::nullopt;
  const auto &[original, second] = facts.question.changedCode;
  bool barriersDiffer = !original.barriers.empty() || !second.barriers.empty();
  bool accessesDiffer = !original.accesses.empty() || !second.accesses.empty();
  if (!barriersDiffer && !(accessesDiffer && blindSpot->isTotal))
    return std::nullopt;
  Verdict verdict = Verdict::inconclusive(
      Kind::RacesNotSought,
      formatted("{}, and the versions differ in {}", blindSpot->cause,
                barriersDiffer ? "a barrier" : "what they access between barriers"),
      "review that change, and list it with --expect if it is right");
  verdict.traces[0].suspects = barriersDiffer ? original.barriers : original.accesses;
  verdict.traces[1].suspects = barriersDiffer ? second.barriers : second.accesses;
  return verdict;
}

Doubt findUnvariedInput(const Facts &facts) {
  if (facts.question.unvaried.empty())
    return std::nullopt;
  std::string names, options;
  for (const auto &[input, name, option] : facts.question.unvaried) {
    names += (names.empty() ? "" : " and ") + name;
    if (!option.empty())
      options += (options.empty() ? "" : " and ") + option;
  }
  return Verdict::inconclusive(
      Kind::InputNotVaried,
      formatted("the versions may differ by {}, which could not be varied", names),
      options.empty() ? "review that change, and list it with --expect if it is right"
                      : "give the values that the host uses with " + options);
}

Verdict findVerdict(const Facts &facts) {
  for (auto findDoubt : {findFailure, findObjection, findTooFewLaunches, findUnstableOutput})
    if (Doubt doubt = findDoubt(facts))
      return *doubt;
  if (facts.needsEvidence())
    for (auto findDoubt : {findSingleInvocation, findNonFiniteOutput, findUntestedCode,
                           findUnsoughtRaces, findUnvariedInput})
      if (Doubt doubt = findDoubt(facts))
        return *doubt;
  return findLowCoverage(facts).value_or(Verdict::pass());
}

void addCoverage(const Facts &facts, Evidence &evidence) {
  const std::array<plan::Coverage, 2> &covered = facts.totals.covered;
  evidence.blocksExecuted = countSet(covered[0].blocks);
  evidence.blocksTotal = covered[0].blocks.size();
  evidence.secondBlocksExecuted = countSet(covered[1].blocks);
  evidence.secondBlocksTotal = covered[1].blocks.size();
  for (size_t version : {0, 1}) {
    const std::vector<uint32_t> &labels = facts.question.labels[version];
    for (size_t block = 0; block < std::min(labels.size(), covered[version].blocks.size()); ++block)
      evidence.blocks[version][labels[block]] = covered[version].blocks[block];
    std::set<uint32_t> changed, untested;
    for (const Node &node : facts.question.changedCode[version].nodes)
      if (node.isChanged)
        changed.insert(node.block.index);
    for (const Node *node : facts.untested[version])
      untested.insert(node->block.index);
    if (facts.totals.cleanLaunches != 0) {
      evidence.changedBlocksTotal += changed.size();
      evidence.changedBlocksExecuted += changed.size() - untested.size();
    }
  }
}

Evidence findEvidence(const Facts &facts) {
  const Totals &totals = facts.totals;
  Evidence evidence{.launches = totals.launches,
                    .fills = totals.cleanLaunches,
                    .unclean = totals.unclean,
                    .wordsWritten = totals.mostWordsWritten,
                    .isSingleInvocation = totals.isSingleInvocation()};
  addCoverage(facts, evidence);
  auto note = [&](std::string text) {
    if (std::ranges::count(evidence.notes, text) == 0)
      evidence.notes.push_back(std::move(text));
  };
  evidence.roundedOutputs.assign(facts.rounded.begin(), facts.rounded.end());
  if (facts.question.allowsRounding && !facts.worstFailure())
    for (const std::string &output : facts.rounded)
      note(output + " differs by rounding, which --allow-rounding lets pass");
  for (const LaunchResult &result : facts.results) {
    if (facts.isExcused(result))
      note(
          "what differs by rounding was not compared where it is computed from NaNs, infinities or "
          "extreme floats, nor where the original overflows");
    if (result.hasOtherNans)
      note("NaNs with other bits count as equal; see --exact-nans");
    if (result.hasOtherZeros)
      note("zeros of either sign and denormals count as equal, since the driver may choose them");
    if (result.type == Type::Compared && !result.objection && result.second &&
        result.second->has(Kind::UndefinedResult))
      note(formatted("with the second version only, {}, and no use of the result was seen",
                     result.second->faults.at(Kind::UndefinedResult).what));
    if (result.type != Type::SetAside)
      continue;
    const Verdict &cause = *result.objection;
    evidence.wasDisturbed |= cause.kind == Kind::TimedOut || cause.kind == Kind::Crashed;
    if (result.launch.source == plan::Launch::Source::Fill || &result == totals.firstSetAside)
      note(formatted("{} was set aside: {}",
                     result.name.empty() ? "the run" : "fill '" + result.name + "'", cause.reason));
  }
  return evidence;
}

} // namespace

Decision decide(const Question &question, const std::deque<LaunchResult> &results) {
  Facts facts(question, results);
  const Totals &totals = facts.totals;
  Decision decision{.verdict = findVerdict(facts), .failed = facts.worstFailure()};
  Verdict &verdict = decision.verdict;
  verdict.evidence = findEvidence(facts);
  std::vector<std::string> &notes = verdict.evidence.notes;

  if (totals.isSingleInvocation()) {
    decision.cited = facts.causeOfSingleInvocations();
    if (verdict.kind != Kind::SingleInvocation)
      notes.push_back(facts.tellOfSingleInvocations());
  } else if (totals.mostlyRaces()) {
    decision.cited = totals.firstUnclean.at(Kind::Race);
    notes.push_back("on most launches " + decision.cited->first->gravest().what);
  }
  if (verdict.kind == Kind::FewCleanLaunches && !totals.unclean.empty())
    decision.cited = totals.firstUnclean.at(totals.commonestFault());
  if (verdict.passed() && totals.blindSpot && totals.blindSpot->isTotal &&
      !question.hasStoredLaunches)
    notes.push_back(totals.blindSpot->cause);
  return decision;
}

} // namespace spvrt::run
