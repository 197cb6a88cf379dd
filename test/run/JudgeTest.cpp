// Verdicts on drivers that misbehave in ways that the installed ones do not.

#include "run/judge/Judge.h"

#include <gmock/gmock.h>

namespace spvrt::run {
namespace {

using plan::Outcome;
using testing::HasSubstr;

/// Knows a program by the name of its entry point, and answers with one word.
class FakeDriver final : public Backend {
public:
  void beginJob() override {}
  plan::DeviceInfo device() const override { return {.name = "fake"}; }

  Outcome execute(const plan::Plan &plan, const plan::Program &program) override {
    const std::string &name = program.front().entryPoint;
    Outcome outcome;
    for (const plan::Resource &resource : plan.resources)
      outcome.contents.push_back(resource.data);
    if (name == "main") { // The loop probe.
      uint64_t asked = plan::readBits(outcome.contents[0], 0, 32);
      plan::writeBits(outcome.contents[0], 0, 32, std::min(asked, loopLimit));
    } else if (name == "scout" && refusesGuard) {
      return {Outcome::Kind::Refused, "it is too large"};
    } else if (name == "scout") {
      plan::writeBits(outcome.contents[1], plan::Scout::kIterationsWord * 32, 32, iterations);
      plan::writeBits(outcome.contents[1], plan::Scout::kBlocksWord * 32, 32, blocks(plan.name));
    } else if (std::optional<uint32_t> word = answer(name, plan.name)) {
      plan::writeBits(outcome.contents[0], 0, 32, *word);
    } else {
      return {Outcome::Kind::Crashed, "the device was lost"};
    }
    return outcome;
  }

  std::function<std::optional<uint32_t>(const std::string &program, const std::string &fill)>
      answer = [](auto &, auto &) { return 1; };
  std::function<uint32_t(const std::string &fill)> blocks = [](auto &) { return 0b111; };
  uint64_t iterations = 0, loopLimit = UINT32_MAX;
  bool refusesGuard = false;
};

/// Fills are named by their index. Two are required, and the second is extreme.
Verdict judgeOn(FakeDriver &driver) {
  plan::Job job{.original = {{{}, "original"}},
                .scout = {{{{}, "scout"}}, 1, 3},
                .candidates = {{0, "run", {{{}, "candidate"}}}},
                .planCount = 20,
                .requiredPlans = 2};
  job.plan = [](uint32_t index) {
    return plan::Plan{
        .name = std::to_string(index),
        .resources = {{.data = plan::Bytes(4), .observed = true}, {.data = plan::Bytes(12)}},
        .extreme = index == 1};
  };
  return judge(driver, {&job, 1}, 1, {})->front();
}

TEST(Judge, LongLoopsNeedADriverThatFinishesThem) {
  FakeDriver driver;
  driver.iterations = 100'000;
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
  driver.loopLimit = 65'535;
  EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
  EXPECT_THAT(judgeOn(driver).reason, HasSubstr("cuts loops short, after 65535"));
  driver.iterations = 100;
  EXPECT_EQ(judgeOn(driver).status, Status::Pass);
}

TEST(Judge, AChangedProgramNeedsItsCoverageMeasured) {
  FakeDriver driver;
  driver.refusesGuard = true;
  EXPECT_EQ(judgeOn(driver).status, Status::Inconclusive);
  EXPECT_EQ(judgeOn(driver).kind, Kind::LowCoverage);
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
  driver.blocks = [](auto &fill) { return fill == "3" ? 0b011 : fill == "5" ? 0b101 : 0b001; };
  Verdict verdict = judgeOn(driver);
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
                .mayLoop = false,
                .expectCheck = 1};
  job.plan = [](uint32_t) {
    return plan::Plan{.resources = {{.data = plan::Bytes(4), .observed = true}},
                      .expectations = {{.line = 7, .probes = {{0, plan::kUint32, 1}}}}};
  };
  FakeDriver driver;
  auto expectation = [&] { return judge(driver, {&job, 1}, 2, {})->back(); };
  EXPECT_EQ(expectation().status, Status::Pass);
  driver.answer = [](auto &program, auto &) { return 1 + (program == "candidate"); };
  EXPECT_THAT(expectation().reason, HasSubstr("only the round trip's result misses line 7"));
  driver.answer = [](auto &, auto &) { return 2; };
  EXPECT_THAT(expectation().reason, HasSubstr("the original already misses line 7"));
}

} // namespace
} // namespace spvrt::run
