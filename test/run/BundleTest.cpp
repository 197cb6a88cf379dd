// Damage to a bundle is an error that names the file and the fault.

#include "run/bundle/Bundle.h"
#include "run/plan/Codec.h"
#include "support/Files.h"

#include <gmock/gmock.h>

namespace spvrt::run {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class DamagedBundle : public testing::Test {
protected:
  static constexpr const char *kManifest = "bundle.json", *kPlan = "shaders/1-0/plan0.cbor";
  const fs::path sample = fs::path(SPVRT_SOURCE_DIR) / "test/run/Inputs/bundle-v1";

  /// The error from a copy of the sample in which one file has other bytes.
  std::string errorWith(const char *name, std::string_view bytes) const {
    Result<TemporaryFolder> copy = TemporaryFolder::create();
    fs::copy(sample, copy->path(), fs::copy_options::recursive);
    EXPECT_TRUE(writeFile(copy->path() / name, bytes));
    Result<BundleReader> bundle = BundleReader::open(copy->path());
    if (!bundle)
      return bundle.error().message;
    Result<plan::Workload> shader = bundle->read(1);
    return shader ? "" : shader.error().message;
  }

  std::string errorWith(const std::function<void(plan::Plan &)> &damage) const {
    plan::Plan plan = *plan::decode<plan::Plan>(*readFile(sample / kPlan));
    damage(plan);
    return errorWith(kPlan, plan::encode(plan));
  }

  std::string errorInManifest(std::string_view from, std::string_view to) const {
    std::string text = *readFile(sample / kManifest);
    return errorWith(kManifest, text.replace(text.rfind(from), from.size(), to));
  }
};

TEST_F(DamagedBundle, Plan) {
  using plan::Plan;
  EXPECT_EQ(errorWith([](Plan &) {}), "");
  const std::pair<void (*)(Plan &), const char *> cases[] = {
      {[](Plan &plan) { plan.steps[0].subject = 9; }, "step 0 names a pipeline that is not there"},
      {[](Plan &plan) { plan.pipelines[0].stages.clear(); }, "pipeline 0 has no shader"},
      {[](Plan &plan) { plan.pipelines[0].stages[0].module = 1; }, "a module that is not there"},
      {[](Plan &plan) { plan.pipelines[0].stages[0].specializations = {{.size = 99}}; },
       "more than 8 bytes"},
      {[](Plan &plan) { plan.pipelines[0].bindings[0].elements[0].resource = 9; },
       "a resource that is not there"},
      {[](Plan &plan) { plan.resources[0].shape.width = 0; }, "an impossible shape"},
      {[](Plan &plan) { plan.resources[0].layout.scalar.bits = 200; }, "unknown type of number"},
      {[](Plan &plan) { plan.resources[0].addresses = {1U << 31}; }, "outside its bytes"},
      {[](Plan &plan) { plan.resources[0].observed = false; }, "not observed"},
      {[](Plan &plan) { plan.expectations[0].probes[0].offset = -8; }, "an impossible offset"},
      {[](Plan &plan) { plan.expectations[0].kind = plan::Expectation::Kind(99); }, "enumerant"},
  };
  for (auto [damage, fault] : cases)
    EXPECT_THAT(errorWith(damage), AllOf(HasSubstr("plan0.cbor: error: "), HasSubstr(fault)));
}

TEST_F(DamagedBundle, Cbor) {
  EXPECT_THAT(errorWith(kPlan, std::string(1 << 20, '\x81')), HasSubstr("nests too deeply"));
  EXPECT_THAT(errorWith(kPlan, std::string(1 << 20, '\x7F')), HasSubstr("definite length"));
  EXPECT_THAT(errorWith(kPlan, "\x9B\x7F\xFF\xFF\xFF\xFF\xFF\xFF\xFF"), HasSubstr("ends early"));
  // {"steps": [{"level": -1}]}
  EXPECT_THAT(errorWith(kPlan, "\xA1\x65steps\x81\xA1\x65level\x20"), HasSubstr("'level' is no"));
}

TEST_F(DamagedBundle, Module) {
  constexpr const char *name = "shaders/1-0/run.0.spv";
  EXPECT_THAT(errorWith(name, readFile(sample / name)->substr(0, 24)),
              HasSubstr("run.0.spv: error: "));
}

TEST_F(DamagedBundle, Manifest) {
  EXPECT_THAT(errorWith(kManifest, std::string(1 << 20, '[')), HasSubstr("nests too deeply"));
  EXPECT_THAT(errorInManifest(kPlan, "../plan0.cbor"), HasSubstr("lies outside the bundle"));
  EXPECT_THAT(errorInManifest("\"check\": 0", "\"check\": 5000000000"), HasSubstr("'check'"));
  EXPECT_THAT(errorInManifest("\"seed\": 0", "\"seed\": 1e300"), HasSubstr("'seed'"));
  EXPECT_THAT(errorInManifest("20.0", "-1"), HasSubstr("'timeout_seconds'"));
}

} // namespace
} // namespace spvrt::run
