// Verdicts on drivers that misbehave in ways that the installed ones do not.

#include "run/judge/Judge.h"

#include <gmock/gmock.h>

namespace spvrt::run {
namespace {

using plan::Outcome;
using testing::HasSubstr;

/// Fills are named by their index, and the second is extreme.
class FakeLaunches final : public plan::LaunchSource {
public:
  std::optional<plan::Launch> launch(plan::Launch::Source source, uint32_t number) const override {
    if (source != plan::Launch::Source::Fill || number >= 20)
      return std::nullopt;
    return plan::Launch{source, number};
  }

  plan::Plan plan(const plan::Launch &launch) const override {
    return {.name = std::to_string(launch.number),
            .resources = {{.data = plan::Bytes(4), .observed = true}},
            .extreme = launch.number == 1};
  }
};

/// A program is known by the name of its entry point.
class FakePrograms final : public plan::ProgramCache {
public:
  std::optional<plan::Prepared> prepare(plan::Plan plan, const plan::Launch &, uint32_t version,
                                        const plan::Form &form) override {
    std::string name = std::string(form.isInstrumented() ? "instrumented " : "") +
                       (version == 0 ? "original" : "candidate");
    auto readReport = [this, version, form](const plan::Plan &own, const Outcome &) {
      plan::Profile profile{.iterations = std::min(iterations[version], form.budget + 1)};
      if (profile.iterations > form.budget)
        profile.faults[Kind::DoesNotEnd] = {};
      for (uint32_t block = 0; block < 3; ++block)
        profile.coverage.blocks.push_back(blocks(own.name) >> block & 1);
      return profile;
    };
    return plan::Prepared{std::move(plan),
                          &programs.try_emplace(name, plan::Program{{{}, name}}).first->second,
                          readReport};
  }

  plan::ChangedCode changedCode(uint32_t, uint32_t) const override { return {}; }

  std::function<uint32_t(const std::string &fill)> blocks = [](auto &) { return 0b111; };
  /// Of the original and of the candidate.
  std::array<uint32_t, 2> iterations{};

private:
  std::map<std::string, plan::Program> programs;
};

/// Answers with one word.
class FakeDriver final : public Backend {
public:
  void beginJob() override {}
  plan::DeviceInfo device() const override { return {.name = "fake", .isCpu = isCpu}; }

  Outcome execute(const plan::Plan &plan, const plan::Program &program) override {
    const std::string &name = program.front().entryPoint;
    ++executions[name];
    Outcome outcome{.contents = {plan.resources[0].data.bytes()}};
    if (name == failing) {
      return {failure, "it went wrong"};
    } else if (name == "main") { // The loop probe.
      uint64_t asked = plan::readBits(outcome.contents[0], 0, 32);
      plan::writeBits(outcome.contents[0], 0, 32, std::min(asked, loopLimit));
    } else if (name.starts_with("instrumented")) {
      outcome.seconds = guardSeconds;
    } else if (std::optional<uint32_t> word = answer(name, plan.name)) {
      plan::writeBits(outcome.contents[0], 0, 32, *word);
    } else {
      return {Outcome::Kind::Crashed, "the device was lost"};
    }
    return outcome;
  }

  std::function<std::optional<uint32_t>(const std::string &program, const std::string &fill)>
      answer = [](auto &, auto &) { return 1; };
  uint64_t loopLimit = UINT32_MAX;
  double guardSeconds = 0;
  bool isCpu = true;
  /// The program that always ends in `failure`.
  std::string failing;
  Outcome::Kind failure = Outcome::Kind::Refused;
  std::map<std::string, int> executions;
  std::shared_ptr<FakePrograms> programs = std::make_shared<FakePrograms>();
};

/// Two fills are required.
Verdict judgeOn(FakeDriver &driver, Likeness likeness = Likeness::Changed) {
  plan::Job job{.candidates = {{.name = "run", .likeness = likeness}},
                .requiredPlans = 2,
                .launches = std::make_shared<FakeLaunches>(),
                .programs = driver.programs};
  return judge({&job, 1}, 1, {driver})->front();
}

TEST(Judge, LongLoopsNeedADriverThatFinishesThem) {
  FakeDriver driver;
  driver.programs->iterations = {100'000, 100'000};
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
  driver.loopLimit = 65'535;
  EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
  EXPECT_THAT(judgeOn(driver).reason, HasSubstr("cuts loops short, after 65535"));
  driver.programs->iterations = {100, 100};
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
}

TEST(Judge, NoVersionRunsUnlessItsInstrumentedCopyHasFinished) {
  using enum Outcome::Kind;
  for (const char *failing : {"instrumented original", "instrumented candidate"})
    for (Outcome::Kind failure : {Refused, Crashed, TimedOut, Lost}) {
      FakeDriver driver;
      driver.failing = failing;
      driver.failure = failure;
      EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
      EXPECT_EQ(driver.executions["original"] + driver.executions["candidate"], 0);
    }
}

TEST(Judge, AVersionThatDoesNotEndIsNeverRun) {
  FakeDriver driver;
  driver.programs->iterations = {0, UINT32_MAX};
  EXPECT_EQ(judgeOn(driver).status, Status::Fail);
  driver.programs->iterations = {UINT32_MAX, 0};
  EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
  EXPECT_EQ(driver.executions["original"] + driver.executions["candidate"], 0);
}

TEST(Judge, BudgetsGrowOnlyWhileTheyFitInTheTimeLimit) {
  FakeDriver driver;
  driver.programs->iterations = {1'000'000, 1'000'000};
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
  driver.guardSeconds = Options().timeoutSeconds / 4;
  EXPECT_EQ(judgeOn(driver).kind, Kind::DoesNotEnd);
}

TEST(Judge, AGpuGetsNoSubmissionThatWouldResetIt) {
  FakeDriver driver;
  driver.programs->iterations = {1'000'000, 1'000'000};
  driver.guardSeconds = 0.3;
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
  driver.isCpu = false;
  EXPECT_EQ(judgeOn(driver).kind, Kind::DoesNotEnd);
}

TEST(Judge, AProgramNeverFailsAgainstItself) {
  FakeDriver driver;
  driver.answer = [](auto &program, auto &) { return 1 + (program == "candidate"); };
  EXPECT_EQ(judgeOn(driver, Likeness::SameProgram).kind, Kind::NotRepeatable);
  EXPECT_EQ(judgeOn(driver, Likeness::SameProgram).status, Status::Inconclusive);
}

TEST(Judge, AProvedPairIsStillRun) {
  FakeDriver driver;
  EXPECT_EQ(judgeOn(driver, Likeness::Proved).status, Status::Pass);
  driver.answer = [](auto &program, auto &) { return 1 + (program == "candidate"); };
  Verdict verdict = judgeOn(driver, Likeness::Proved);
  EXPECT_EQ(verdict.status, Status::Fail);
  EXPECT_EQ(verdict.kind, Kind::ProvedButDiffers);
  EXPECT_TRUE(verdict.difference);
}

TEST(Judge, ADifferenceMustShowAgain) {
  FakeDriver driver;
  driver.answer = [glitches = 1](auto &program, auto &) mutable {
    return 1 + (program == "candidate" && glitches-- > 0);
  };
  EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
}

TEST(Judge, ARaceThatHidesAtFirstIsNoFailure) {
  FakeDriver driver;
  driver.answer = [calls = 0U](auto &, auto &) mutable { return 1 + calls++ % 5 / 2 % 2; };
  Verdict verdict = judgeOn(driver);
  EXPECT_EQ(verdict.status, Status::Inconclusive);
  EXPECT_THAT(verdict.reason, HasSubstr("does not repeat"));
}

TEST(Judge, AFillThatTheOriginalCannotBearIsSetAside) {
  FakeDriver driver;
  driver.answer = [](auto &, auto &fill) { return fill == "1" ? std::nullopt : std::optional(1U); };
  Verdict verdict = judgeOn(driver);
  EXPECT_EQ(verdict.status, Status::Pass);
  EXPECT_EQ(verdict.evidence.fills, 1U);
  EXPECT_THAT(verdict.evidence.notes, testing::ElementsAre(HasSubstr("the device was lost")));
}

TEST(Judge, ACandidateThatAloneCrashesFailsIfItDoesSoAgain) {
  FakeDriver driver;
  driver.answer = [](auto &program, auto &fill) {
    return program == "candidate" && fill == "1" ? std::nullopt : std::optional(1U);
  };
  EXPECT_EQ(judgeOn(driver).status, Status::Fail);
  EXPECT_EQ(judgeOn(driver).kind, Kind::Crashed);
  driver.answer = [crashes = 1](auto &program, auto &) mutable {
    return program == "candidate" && crashes-- > 0 ? std::nullopt : std::optional(1U);
  };
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
}

TEST(Judge, ACandidateThatAloneWritesFails) {
  FakeDriver driver;
  driver.answer = [](auto &program, auto &) { return program == "candidate" ? 1 : 0; };
  EXPECT_EQ(judgeOn(driver).status, Status::Fail);
}

TEST(Judge, FillsAreAddedWhileCoverageGrows) {
  FakeDriver driver;
  driver.programs->blocks = [](auto &fill) {
    return fill == "3" ? 0b011 : fill == "5" ? 0b101 : 0b001;
  };
  Verdict verdict = judgeOn(driver, Likeness::SameProgram);
  EXPECT_EQ(verdict.evidence.fills, 4U);
  EXPECT_EQ(verdict.evidence.blocksExecuted, 3U);
  driver.answer = [](auto &program, auto &fill) {
    return 1 + (program == "candidate" && fill == "5");
  };
  EXPECT_EQ(judgeOn(driver).difference.value_or(Difference{}).fill, "5");
}

TEST(Expectations, BlameTheVersionThatMissesThem) {
  plan::Job job{.original = {{{}, "original"}},
                .candidates = {{0, "run", {{{}, "candidate"}}}},
                .planCount = 1,
                .requiredPlans = 1,
                .expectCheck = 1};
  job.plan = [](uint32_t) {
    return plan::Plan{.resources = {{.data = plan::Bytes(4), .observed = true}},
                      .expectations = {{.line = 7, .probes = {{0, plan::kUint32, 1}}}}};
  };
  FakeDriver driver;
  auto expectation = [&] { return judge({&job, 1}, 2, {driver})->back(); };
  EXPECT_EQ(expectation().status, Status::Pass);
  driver.answer = [](auto &program, auto &) { return 1 + (program == "candidate"); };
  EXPECT_THAT(expectation().reason, HasSubstr("only the round trip's result misses line 7"));
  driver.answer = [](auto &, auto &) { return 2; };
  EXPECT_THAT(expectation().reason, HasSubstr("the original already misses line 7"));
}

} // namespace
} // namespace spvrt::run
