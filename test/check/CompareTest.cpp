#include "spvrt/Check.h"

#include <gmock/gmock.h>

namespace spvrt {
namespace {

TEST(CompareFiles, GivesEveryCheckOfTheCommandWithItsTypedVerdict) {
  std::filesystem::path folder = SPVRT_SOURCE_DIR "/tools/bench/kernels/argmax";
  run::Session session;
  Result<report::Shader> shader =
      compareFiles(folder / "original.comp", folder / "bug-last-of-equals.comp", {}, session);
  ASSERT_TRUE(shader) << shader.error().message;
  EXPECT_EQ(shader->find("interface")->status, Status::Pass);
  const report::Check *run = shader->find("run");
  EXPECT_EQ(shader->findUnsettled(), run);
  ASSERT_EQ(run->kind, Kind::BitsDiffer);
  EXPECT_THAT(run->verdict->difference->resource, testing::HasSubstr("Winners"));
  EXPECT_THAT(run->verdict->lines,
              testing::Contains(testing::Field(&SourceLine::text, "if (score >= top) {")));
}

} // namespace
} // namespace spvrt
