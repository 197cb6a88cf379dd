// The verdict that each list of results earns, with no device.

#include "run/judge/Decide.h"

#include <gmock/gmock.h>

namespace spvrt::run {
namespace {

using Type = LaunchResult::Type;
using Point = plan::Coverage::Point;

/// Both versions ran the first of two blocks, and wrote the same finite float.
LaunchResult agreement() {
  plan::Profile profile{.coverage = {{true, false}, {true, false}}};
  return {.type = Type::Compared, .first = profile, .second = profile, .written = {1, true}};
}

template <typename Edit>
LaunchResult agreement(Edit edit) {
  LaunchResult result = agreement();
  edit(result);
  return result;
}

LaunchResult objection(Type type, const Verdict &verdict, bool isExtreme = false) {
  return agreement([&](LaunchResult &result) {
    result.type = type;
    result.objection = verdict;
    result.isExtreme = isExtreme;
  });
}

LaunchResult failure(Kind kind) {
  return objection(Type::Compared, Verdict::fail(kind, "differs"));
}

LaunchResult unclean(Kind fault) {
  return {.type = Type::Unclean, .first = plan::Profile{.faults = {{fault, {"it went wrong"}}}}};
}

const LaunchResult kAll =
    agreement([](auto &result) { result.second->coverage = {{true, true}, {true, true}}; });
const LaunchResult kIdle = agreement([](auto &result) { result.written = {}; });
const LaunchResult kAlone = agreement([](auto &result) { result.isSingleInvocation = true; });
const LaunchResult kNans = agreement([](auto &result) {
  result.second = kAll.second;
  result.written = {1, false, "x"};
});
const LaunchResult kLonely = agreement([](auto &result) { result.first->activeInvocations = 1; });
const LaunchResult kBlind = agreement([](auto &result) { result.second->blindSpot = {"blind"}; });
const LaunchResult kHalfBlind =
    agreement([](auto &result) { result.second->blindSpot = {"half blind", false}; });
const LaunchResult kFailure = failure(Kind::BitsDiffer);
const LaunchResult kRounding =
    objection(Type::Compared, Verdict::inconclusive(Kind::DriverRounding, "rounds"));
const Verdict kCrash = Verdict::inconclusive(Kind::Crashed, "crashed");

constexpr Point kFirstBlock{Point::Type::Block, 0}, kSecondBlock{Point::Type::Block, 1};
constexpr Point kTaken{Point::Type::Decision, 0}, kNotTaken{Point::Type::Decision, 1};

Question withCode(plan::ChangedCode code) { return {.changedCode = {{{}, std::move(code)}}}; }

const Question kChanged, kSame{Likeness::SameProgram};
const Question kProved{Likeness::Proved}, kWhereDefined{Likeness::ProvedWhereDefined};
const Question kTwoStores =
    withCode({{{1, kFirstBlock, true, true}, {2, kSecondBlock, true, true}}});
/// A changed value is computed in the first block, and stored only in the second.
const Question kHoisted =
    withCode({{{1, kFirstBlock, true}, {2, kSecondBlock, false, true, {}, {{0}}}}});
const Question kCondition =
    withCode({{{1, kFirstBlock, true}, {2, kFirstBlock, false, true, {kTaken, kNotTaken}, {{0}}}}});
const Question kFloatStore = withCode({{{1, kFirstBlock, true, true, {{Point::Type::Number, 1}}}}});
const Question kInLoop = withCode({{{1, kFirstBlock, true, true, {}, {}, {kNotTaken}}}});
const Question kBarrier = withCode({.barriers = {1}}), kAccess = withCode({.accesses = {1}});

struct Row {
  const char *name;
  Question question;
  /// Each result, with the number of launches that had it.
  std::vector<std::pair<LaunchResult, int>> results;
  Status status;
  Kind kind = Kind::None;
};

using enum Status;
// clang-format off
const Row kRows[] = {
    {"no launch", kChanged, {}, Inconclusive, Kind::NothingWritten},
    {"agreement", kChanged, {{agreement(), 1}}, Pass},
    {"nothing written", kSame, {{kIdle, 9}}, Inconclusive, Kind::NothingWritten},
    {"a failure after a doubt", kChanged, {{kRounding, 1}, {kFailure, 1}}, Fail, Kind::BitsDiffer},
    {"a doubt among agreements", kChanged, {{kRounding, 1}, {agreement(), 99}}, Inconclusive, Kind::DriverRounding},
    {"a final doubt", kChanged, {{agreement(), 9}, {objection(Type::Final, kCrash), 1}}, Inconclusive, Kind::Crashed},

    {"one launch set aside", kChanged, {{objection(Type::SetAside, kCrash), 1}, {agreement(), 1}}, Pass},
    {"all set aside", kChanged, {{objection(Type::SetAside, kCrash), 4}}, Inconclusive, Kind::Crashed},
    {"a needed fill set aside", {.needsOrdinaryFills = true},
     {{objection(Type::SetAside, kCrash), 1}, {agreement(), 1}}, Inconclusive, Kind::Crashed},
    {"an extreme fill set aside", {.needsOrdinaryFills = true},
     {{objection(Type::SetAside, kCrash, true), 1}, {agreement(), 1}}, Pass},

    {"one in a hundred clean", kChanged, {{unclean(Kind::Race), 99}, {agreement(), 1}}, Pass},
    {"fewer clean", kChanged, {{unclean(Kind::Race), 100}, {agreement(), 1}}, Inconclusive, Kind::FewCleanLaunches},
    {"fewer clean, unchanged", kSame, {{unclean(Kind::Race), 100}, {agreement(), 1}}, Pass},
    {"no launch ends", kSame, {{unclean(Kind::DoesNotEnd), 6}}, Inconclusive, Kind::DoesNotEnd},

    {"single invocations", kChanged, {{unclean(Kind::Race), 9}, {kAlone, 9}}, Inconclusive, Kind::SingleInvocation},
    {"nearly all single", kChanged, {{unclean(Kind::Race), 499}, {agreement(), 1}, {kAlone, 100}}, Inconclusive, Kind::SingleInvocation},
    {"one active, else races", kChanged, {{unclean(Kind::Race), 20}, {kLonely, 9}, {agreement(), 3}}, Inconclusive, Kind::SingleInvocation},
    {"one active by design", kChanged, {{kLonely, 9}}, Pass},
    {"some single", kChanged, {{agreement(), 3}, {kAlone, 1}}, Pass},
    {"single invocations, unchanged", kSame, {{unclean(Kind::Race), 9}, {kAlone, 1}}, Pass},

    {"only NaNs", kChanged, {{kNans, 9}}, Inconclusive, Kind::NoFiniteValues},
    {"a changed store of only NaNs", kFloatStore, {{agreement(), 9}}, Inconclusive, Kind::NoFiniteValues},
    {"a changed store of a number", kFloatStore, {{kAll, 1}}, Pass},
    {"NaNs at times", kChanged, {{kNans, 1}, {agreement(), 1}, {kNans, 1}}, Pass},
    {"only NaNs, unchanged", kSame, {{kNans, 1}}, Pass},

    {"one of two changes ran", kTwoStores, {{agreement(), 9}}, Inconclusive, Kind::ChangedCodeNotRun},
    {"both ran", kTwoStores, {{agreement(), 9}, {kAll, 1}}, Pass},
    {"one ran only on NaNs", kTwoStores, {{agreement(), 9}, {kNans, 1}}, Inconclusive, Kind::ChangedCodeNotRun},
    {"a changed value was never used", kHoisted, {{agreement(), 9}}, Inconclusive, Kind::ChangedCodeNotRun},
    {"it was used", kHoisted, {{kAll, 1}}, Pass},
    {"a changed condition went one way", kCondition, {{agreement(), 9}}, Inconclusive, Kind::ChangedCodeNotRun},
    {"it went both ways", kCondition, {{kAll, 1}}, Pass},
    {"its loop never repeated", kInLoop, {{agreement(), 9}}, Inconclusive, Kind::ChangedCodeNotRun},
    {"its loop repeated", kInLoop, {{kAll, 1}}, Pass},

    {"a barrier, no races sought", kBarrier, {{kBlind, 9}}, Inconclusive, Kind::RacesNotSought},
    {"a barrier, some sought", kBarrier, {{kBlind, 1}, {kHalfBlind, 1}}, Inconclusive, Kind::RacesNotSought},
    {"a barrier, all sought once", kBarrier, {{kBlind, 1}, {agreement(), 1}, {kBlind, 1}}, Pass},
    {"a barrier, sought only alone", kBarrier, {{kBlind, 9}, {kAlone, 1}}, Inconclusive, Kind::RacesNotSought},
    {"an access, no races sought", kAccess, {{kBlind, 9}}, Inconclusive, Kind::RacesNotSought},
    {"an access, some sought", kAccess, {{kBlind, 1}, {kHalfBlind, 1}}, Pass},
    {"arithmetic, no races sought", kChanged, {{kBlind, 9}}, Pass},

    {"an input had one value", {.unvaried = {{{}, "the built-in ViewIndex"}}}, {{agreement(), 9}}, Inconclusive, Kind::InputNotVaried},

    {"proved", kProved, {{agreement(), 1}}, Pass},
    {"proved, few clean", kProved, {{unclean(Kind::Race), 100}, {kAlone, 1}}, Pass},
    {"proved, only NaNs", kProved, {{kNans, 1}}, Pass},
    {"proved, nothing written", kProved, {{kIdle, 9}}, Inconclusive, Kind::NothingWritten},
    {"proved, and differs", kProved, {{agreement(), 1}, {kFailure, 1}}, Fail, Kind::ProvedButDiffers},
    {"proved, and out of bounds", kProved, {{failure(Kind::OutOfBounds), 1}}, Fail, Kind::ProvedButDiffers},
    {"proved, and crashes", kProved, {{failure(Kind::Crashed), 1}}, Fail, Kind::Crashed},
    {"proved, and rounds", kProved, {{kRounding, 1}, {agreement(), 9}}, Inconclusive, Kind::DriverRounding},
    {"proved, too little coverage", {.likeness = Likeness::Proved, .minCoverage = 51},
     {{agreement(), 1}}, Inconclusive, Kind::LowCoverage},
    {"proved where defined", kWhereDefined, {{kNans, 1}}, Pass},
    {"proved where defined, and differs", kWhereDefined, {{kFailure, 1}}, Inconclusive, Kind::UndefinedResult},
    {"proved where defined, and races", kWhereDefined, {{failure(Kind::Race), 1}}, Fail, Kind::ProvedButDiffers},

    {"enough coverage", {.minCoverage = 50}, {{agreement(), 1}}, Pass},
    {"too little coverage", {.minCoverage = 51}, {{agreement(), 1}}, Inconclusive, Kind::LowCoverage},
};
// clang-format on

Verdict verdictOf(const Question &question,
                  const std::vector<std::pair<LaunchResult, int>> &counts) {
  std::deque<LaunchResult> results;
  for (const auto &[result, count] : counts)
    results.insert(results.end(), count, result);
  return decide(question, results).verdict;
}

TEST(Decide, FollowsTheTable) {
  for (const Row &row : kRows) {
    Verdict verdict = verdictOf(row.question, row.results);
    EXPECT_EQ(toString(verdict.status), toString(row.status)) << row.name;
    EXPECT_EQ(toString(verdict.kind), toString(row.kind)) << row.name;
    EXPECT_EQ(verdict.reason.empty(), verdict.passed()) << row.name;
    EXPECT_FALSE(verdict.passed() && row.question.likeness == Likeness::Changed &&
                 verdict.evidence.isThin())
        << row.name;
  }
}

TEST(Decide, NamesTheChangedInstructionsThatWereNotTested) {
  Verdict verdict = verdictOf(kTwoStores, {{agreement(), 1}});
  EXPECT_THAT(verdict.traces[1].suspects, testing::ElementsAre(2));
  EXPECT_EQ(verdict.evidence.changedBlocksExecuted, 1U);
  EXPECT_EQ(verdict.evidence.changedBlocksTotal, 2U);
}

TEST(Decide, KeepsTheDifferenceAndTheLaunchOfAProvedPair) {
  LaunchResult result = kFailure;
  result.objection->difference = {.place = "x"};
  result.objection->repeatOptions = {"--fill", "plain"};
  Verdict verdict = verdictOf(kProved, {{result, 1}});
  EXPECT_THAT(verdict.reason, testing::MatchesRegex(".*proved equal.*driver.*prover.*: differs"));
  EXPECT_EQ(verdict.difference, result.objection->difference);
  EXPECT_EQ(verdict.repeatOptions, result.objection->repeatOptions);
}

} // namespace
} // namespace spvrt::run
