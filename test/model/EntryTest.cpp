#include "model/Assembled.h"

namespace spvrt::model {
namespace {

using testing::ElementsAre, testing::IsEmpty, testing::Key, testing::UnorderedElementsAre;

TEST(Entry, HoldsOnlyWhatItCanReach) {
  Assembled in({.globals = R"(%pointer = OpTypePointer Private %uint
                  %used = OpVariable %pointer Private
                  %unused = OpVariable %pointer Private)",
                .body = "%call = OpFunctionCall %void %called",
                .functions = R"(%called = OpFunction %void None %fn
                  %first = OpLabel
                  OpStore %used %u1
                  OpReturn
                  OpFunctionEnd
                  %other = OpFunction %void None %fn
                  %second = OpLabel
                  OpStore %unused %u1
                  OpReturn
                  OpFunctionEnd)"});
  Entry entry = in.entry();
  EXPECT_EQ(entry.name, "main");
  EXPECT_THAT(entry.functions, UnorderedElementsAre(Key(in["main"]), Key(in["called"])));
  EXPECT_THAT(entry.variables, ElementsAre(in["used"]));
}

TEST(Entry, TakesTheWorkgroupSizeFromLiterals) {
  Assembled in({.annotations = "OpExecutionMode %main LocalSize 8 4 2"});
  EXPECT_THAT(in.entry().workgroupSize(), ElementsAre(8, 4, 2));
  EXPECT_THAT(in.entry().workgroupSizeIds(), IsEmpty());
  EXPECT_EQ(in.entry().modeOr(spv::ExecutionMode::OutputVertices, 5), 5U);
}

TEST(Entry, TakesTheWorkgroupSizeFromSpecializedIds) {
  Source source{.annotations = R"(OpExecutionModeId %main LocalSizeId %width %u2 %u1
                  OpDecorate %width SpecId 0)",
                .globals = "%width = OpSpecConstant %uint 1"};
  Assembled in(source, {{0, 32}});
  EXPECT_THAT(in.entry().workgroupSize(), ElementsAre(32, 2, 1));
  EXPECT_THAT(in.entry().workgroupSizeIds(), ElementsAre(in["width"], in["u2"], in["u1"]));
  EXPECT_THROW(Assembled(source, {{0, 0}}).entry().workgroupSize(), Unsupported);
}

TEST(Entry, LetsTheBuiltInOverrideTheMode) {
  Assembled in({.annotations = R"(OpExecutionMode %main LocalSize 8 8 8
                  OpDecorate %size BuiltIn WorkgroupSize)",
                .globals = "%size = OpConstantComposite %uvec3 %u3 %u2 %u1"});
  EXPECT_THAT(in.entry().workgroupSize(), ElementsAre(3, 2, 1));
}

TEST(Entry, HasNoIdsForASizeThatIsComputedAsAVector) {
  Assembled in({.annotations = "OpDecorate %size BuiltIn WorkgroupSize",
                .globals = R"(%half = OpSpecConstantComposite %uvec3 %u3 %u2 %u1
                  %size = OpSpecConstantOp %uvec3 IAdd %half %half)"});
  EXPECT_THAT(in.entry().workgroupSize(), ElementsAre(6, 4, 2));
  EXPECT_THAT(in.entry().workgroupSizeIds(), IsEmpty());
}

} // namespace
} // namespace spvrt::model
