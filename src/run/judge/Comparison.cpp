// Decides which harnesses a pair is searched with, and puts their findings together.

#include "run/judge/Comparison.h"

#include "run/judge/Arrays.h"
#include "run/judge/Pictures.h"
#include "run/judge/Search.h"
#include "run/judge/Totals.h"
#include "run/judge/Trace.h"
#include "run/plan/Inputs.h"
#include "support/Format.h"

#include <spirv/unified1/spirv.hpp11>

#include <algorithm>

namespace spvrt::run {
namespace {

using plan::Alternative;
using Role = Alternative::Role;
using Type = LaunchResult::Type;

/// On a device, each costs compilations.
constexpr size_t kMostSimulatedGuesses = 32, kMostGuesses = 10;

std::string describeTolerance(const Options &options) {
  std::string text = options.toleranceUlps ? formatted("{} ULPs", *options.toleranceUlps) : "";
  if (options.absoluteTolerance || options.relativeTolerance)
    text += formatted("{}{:g} + {:g} * |a|", text.empty() ? "" : " or ",
                      options.absoluteTolerance.value_or(0), options.relativeTolerance.value_or(0));
  return formatted("floats may be {} apart", text);
}

Question questionOf(const Pair &pair) {
  Question question{.likeness = pair.likeness,
                    .isSearched = pair.isSearched,
                    .hasStoredLaunches = !pair.job.launches,
                    .needsOrdinaryFills = pair.policy.schedule != Schedule::Open,
                    .allowsRounding = pair.policy.options.allowRounding,
                    .minCoverage = pair.policy.options.minCoverage,
                    .labels = {pair.programs->labels(0), pair.programs->labels(pair.version)}};
  if (pair.needsSearch())
    question.changedCode = {pair.programs->changedCode(0, pair.version),
                            pair.programs->changedCode(pair.version, 0)};
  return question;
}

/// Whether the shader has done its work on some launch, and not only as a single invocation.
bool hasWorked(const std::deque<LaunchResult> &results) {
  Totals totals;
  for (const LaunchResult &result : results)
    totals.add(result);
  return totals.usefulLaunches != 0 && !totals.isSingleInvocation();
}

bool endsSearch(const LaunchResult &result) { return result.endsSearch(); }

bool isRefused(const LaunchResult &result) {
  return result.type != Type::Compared && result.objection &&
         (result.objection->kind == Kind::MissingFeature ||
          result.objection->kind == Kind::Refused || result.objection->kind == Kind::Unsupported);
}

class Comparison {
public:
  Comparison(const Pair &given, const std::string &stem)
      : pair(given), policy(pair.policy), stem(stem), question(questionOf(pair)),
        alternatives(pair.launches->alternatives()),
        findings(search(pair, question, policy.options.launches, policy.isBrief)),
        isWorking(hasWorked(findings.results)) {}

  /// The verdict of the first values that make the shader work, if the defaults do not.
  std::optional<Result<Verdict>> replacePlaceholders() {
    if (isWorking || pair.chosenLaunch || policy.isTryOfReduction ||
        std::ranges::any_of(findings.results, endsSearch))
      return std::nullopt;
    bool lacksFeature = std::ranges::any_of(findings.results, isRefused);
    // It leaves the push constants unvaried, so a changed program earns no pass by it alone.
    if (std::optional<Pair> host = pair.needsSearch() ? std::nullopt : withHostLaunch();
        host && hasWorked(search(*host, question, 0, true).results)) {
      Comparison comparison(*host, stem);
      comparison.findings.notes.emplace_back(
          "the host's launch was taken, since the shader does not work with generated ones");
      return comparison.conclude();
    }
    for (const Alternative &alternative : alternatives) {
      if (alternative.role != (lacksFeature ? Role::ForMatrices : Role::ForPlaceholders))
        continue;
      for (const plan::NamedInput &constant : alternative.varied)
        placeholders.insert(constant.option);
      std::optional<Pair> other = pair.withInputs(alternative.added);
      if (!other || !hasWorked(search(*other, question, kTrialLaunches, true).results))
        continue;
      Comparison comparison(*other, stem);
      comparison.findings.notes.push_back(
          formatted("{} was taken, since {}", plan::describe(alternative.added),
                    lacksFeature ? "the device lacks the matrices of the defaults"
                                 : "the shader does not work with the defaults"));
      return comparison.conclude();
    }
    return std::nullopt;
  }

  Result<Verdict> conclude() {
    tryListed();
    tryHostLaunch();
    trySubgroupSizes();
    if (pair.needsSearch() && !pair.chosenLaunch && policy.options.launches != 0 &&
        !policy.isBrief) {
      findFixedInputs();
      tryGuesses();
      tryPinned();
    }
    auto [verdict, cited, failed] = decide(question, findings.results);
    if (failed && policy.onFailure)
      policy.onFailure(pair.job, failed->shownLaunch, failed->addedInputs);
    SPVRT_TRY(keep(failed ? failed->outputs : nullptr, verdict));
    if (cited && !verdict.failed())
      verdict.traces[0].faults = traceFaults(*cited);
    for (bool isCandidate : {false, true})
      for (uint32_t &instruction : verdict.traces[isCandidate].suspects)
        instruction = pair.programs->originOf(pair.versionOf(isCandidate), instruction);
    if (!isWorking && !verdict.passed() && !verdict.failed())
      advise(verdict);
    std::vector<std::string> &notes = verdict.evidence.notes;
    std::ranges::move(pair.launches->notes(), std::back_inserter(notes));
    std::ranges::move(findings.notes, std::back_inserter(notes));
    if (policy.options.hasTolerance())
      notes.push_back(describeTolerance(policy.options));
    std::ranges::copy(findSubgroupSizes(), std::back_inserter(verdict.evidence.subgroupSizes));

    return std::move(verdict);
  }

private:
  static constexpr uint32_t kTrialLaunches = 20;

  uint32_t briefLaunches() const { return (policy.options.launches + 9) / 10; }

  /// Saves the launch that has failed. One with a fault has no outputs, and gets no pictures of its
  /// own.
  Result<> keep(const std::shared_ptr<const Outputs> &failure, Verdict &verdict) const {
    const std::filesystem::path &folder = policy.options.keep;
    if (const Outputs *drawn =
            (failure && !failure->before.contents.empty() ? failure : findings.outputs).get()) {
      Result<std::vector<std::string>> pictures =
          savePictures(folder, stem, drawn->plan, drawn->before, drawn->after);
      if (!pictures)
        return pictures.error();
      verdict.pictures = std::move(*pictures);
    }
    Result<std::vector<std::string>> arrays =
        failure ? saveArrays(folder, stem, *failure) : std::vector<std::string>();
    if (!arrays)
      return arrays.error();
    verdict.arrays = std::move(*arrays);
    return {};
  }

  /// Adds the results under other inputs, but for those that say nothing about the versions.
  void merge(const Pair &other, Findings own) {
    // Code that ran under a guess does not make up for defaults under which nothing does.
    bool addsEvidence = isWorking && other.programs->labels(0) == question.labels[0] &&
                        other.programs->labels(other.version) == question.labels[1];
    for (LaunchResult &result : own.results) {
      bool isOfCleanLaunch = result.first && result.first->faults.empty() && !isRefused(result);
      if (isOfCleanLaunch && result.type != Type::SetAside &&
          (result.objection || !result.rounding.outputs.empty() ||
           (addsEvidence && !result.isSingleInvocation)))
        findings.isOver |= endsSearch(findings.results.emplace_back(std::move(result)));
    }
  }

  void tryListed() {
    auto count =
        static_cast<uint32_t>(std::ranges::count(alternatives, Role::Listed, &Alternative::role));
    for (const Alternative &alternative : alternatives) {
      if (alternative.role != Role::Listed || findings.isOver || !isWorking)
        continue;
      std::optional<Pair> other = pair.withInputs(alternative.added);
      Verdict doubt = Verdict::inconclusive(
          Kind::FewCleanLaunches, "an assumption cannot be met, or an array has no elements");
      if (other) {
        Findings own =
            search(*other, question, std::max(briefLaunches(), policy.options.launches / count),
                   policy.isBrief);
        if (hasWorked(own.results) || std::ranges::any_of(own.results, endsSearch)) {
          merge(*other, std::move(own));
          continue;
        }
        if (Verdict verdict = decide(question, own.results).verdict; !verdict.passed())
          doubt = std::move(verdict);
        else
          continue;
      }
      doubt.reason.insert(0, formatted("with {}, ", plan::describe(alternative.added)));
      findings.results.push_back({Type::Final, std::move(doubt)});
    }
  }

  std::optional<Pair> withHostLaunch() const {
    auto host = std::ranges::find(alternatives, Role::OfHost, &Alternative::role);
    return host == alternatives.end() || pair.chosenLaunch ? std::nullopt
                                                           : pair.withInputs(host->added);
  }

  void tryHostLaunch() {
    std::optional<Pair> host = findings.isOver ? std::nullopt : withHostLaunch();
    if (!host)
      return;
    Findings own = search(*host, question, 0, true);
    if (hasWorked(own.results) || std::ranges::any_of(own.results, endsSearch))
      merge(*host, std::move(own));
    else
      findings.notes.emplace_back("the host's launch does not count, since with generated buffers "
                                  "it is not clean or writes nothing");
  }

  /// The simulator has them take turns, since they cost it nothing.
  void trySubgroupSizes() {
    plan::DeviceInfo device = policy.reference.device();
    if (!(pair.launches->stageWithSubgroups() & device.sizedStages) || pair.chosenLaunch ||
        policy.spansBackends() || policy.options.inputs.subgroupSize || !isWorking)
      return;
    for (uint32_t size = device.leastSubgroup; size != 0 && size <= device.largestSubgroup;
         size *= 2)
      if (std::optional<Pair> other = size == device.subgroupSize || findings.isOver
                                          ? std::nullopt
                                          : pair.withInputs({.subgroupSize = size}))
        merge(*other, search(*other, question, briefLaunches(), true));
  }

  /// A driver may simplify floats inexactly, and so undo a change such as a detour through 16 bits,
  /// which another driver would keep. The simulator simplifies nothing.
  void tryPinned() {
    if (pair.likeness != Likeness::Changed || pair.isPinned || pair.wasSimulated ||
        policy.isSimulated || !pair.programs->hasFloats() || findings.isOver || !isWorking)
      return;
    Pair pinned = pair;
    pinned.isPinned = true;
    merge(pinned, search(pinned, question, briefLaunches(), true));
  }

  std::set<uint32_t> findSubgroupSizes() const {
    std::set<uint32_t> sizes;
    uint32_t usual = policy.reference.device().subgroupSize;
    for (const LaunchResult &result : findings.results)
      if (uint32_t size = result.launch.subgroupSize != 0 ? result.launch.subgroupSize : usual;
          result.isUseful() && size != 0)
        sizes.insert(size);
    return sizes.empty() || pair.launches->stageWithSubgroups() != 0 ? sizes : std::set<uint32_t>();
  }

  bool matters(const plan::NamedInput &named) const {
    return !pair.focus || pair.focus->reads(named.input);
  }

  void findFixedInputs() {
    constexpr plan::Input kSubgroupSize{plan::Input::Kind::BuiltIn,
                                        uint32_t(spv::BuiltIn::SubgroupSize)};
    bool hasOtherSubgroups =
        policy.isSimulated || pair.wasSimulated || findSubgroupSizes().size() > 1;
    for (plan::NamedInput &named : pair.launches->fixedInputs())
      if (matters(named) && !(named.input == kSubgroupSize && hasOtherSubgroups))
        question.unvaried.push_back(std::move(named));
  }

  void tryGuesses() {
    std::set<plan::Input> varied;
    std::map<plan::Input, plan::NamedInput> wanted;
    size_t left = policy.isSimulated ? kMostSimulatedGuesses : kMostGuesses;
    for (const Alternative &guess : alternatives) {
      if (guess.role != Role::Guess || pair.wasSimulated || findings.isOver ||
          std::ranges::none_of(guess.varied,
                               [&](const plan::NamedInput &each) { return matters(each); }))
        continue;
      bool hasRun = left != 0;
      if (std::optional<Pair> other = hasRun ? pair.withInputs(guess.added) : std::nullopt) {
        --left;
        Findings own = search(*other, question, briefLaunches(), true);
        hasRun = std::ranges::none_of(own.results, isRefused);
        merge(*other, std::move(own));
      }
      for (const plan::NamedInput &named : guess.varied)
        if (hasRun)
          varied.insert(named.input);
        else if (matters(named))
          wanted.emplace(named.input, named);
    }
    for (auto &[input, named] : wanted)
      if (!varied.contains(input))
        question.unvaried.push_back(std::move(named));
  }

  /// Names the constants to give, where those may be why nothing has worked.
  void advise(Verdict &verdict) const {
    std::string options;
    for (const std::string &option : placeholders)
      options += (options.empty() ? "" : ", ") + option;
    if (!pair.launches->advice().empty())
      verdict.advice = pair.launches->advice();
    else if (!options.empty())
      verdict.advice += formatted("{}the default may be a placeholder for {}",
                                  verdict.advice.empty() ? "" : "; ", options);
  }

  std::vector<uint32_t> traceFaults(const LaunchResult &result) const {
    if (!policy.traces)
      return {};
    Probe probe{
        .launch = result.launch, .plan = pair.launches->plan(result.launch), .first = result.first};
    return traceLaunch(pair, probe)[0].faults;
  }

  const Pair pair;
  const Policy &policy;
  const std::string &stem;
  Question question;
  const std::vector<Alternative> alternatives;
  Findings findings;
  const bool isWorking;
  /// The options for the constants whose defaults were suspected.
  std::set<std::string> placeholders;
};

} // namespace

Result<Verdict> compareVersions(const Pair &pair, const std::string &stem) {
  Comparison comparison(pair, stem);
  std::optional<Result<Verdict>> other = comparison.replacePlaceholders();
  return other ? *other : comparison.conclude();
}

} // namespace spvrt::run
