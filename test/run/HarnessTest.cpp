// What the harness finds out about a shader does not depend on how its access chains are spelled.

#include "model/Assembled.h"
#include "run/harness/Order.h"
#include "run/harness/Varyings.h"

namespace spvrt::harness {
namespace {

using model::Assembled;
using testing::ElementsAre, testing::Field;

class Chains : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Harness, Chains,
                         testing::Values("OpAccessChain", "OpInBoundsAccessChain"));

TEST_P(Chains, PickOneAxisOfTheGrid) {
  Assembled in({.entry = R"(GLCompute %main "main" %id)",
                .annotations = "OpDecorate %id BuiltIn GlobalInvocationId",
                .globals = R"(%toVector = OpTypePointer Input %uvec3
                  %toWord = OpTypePointer Input %uint
                  %id = OpVariable %toVector Input)",
                .body = "%y = " + GetParam() + " %toWord %id %u1"});
  EXPECT_THAT(AnalyzedShader(in.words, 0, {}).axes, ElementsAre(false, true, false));
}

TEST_P(Chains, ConfineTheOrderOfAnExchangeToItsMember) {
  Assembled in({.annotations = R"(OpDecorate %block Block
                  OpMemberDecorate %block 0 Offset 0
                  OpMemberDecorate %block 1 Offset 4
                  OpMemberDecorate %block 2 Offset 8
                  OpDecorate %buffer DescriptorSet 0
                  OpDecorate %buffer Binding 3)",
                .globals = R"(%block = OpTypeStruct %uint %uint %uint
                  %toBlock = OpTypePointer StorageBuffer %block
                  %toWord = OpTypePointer StorageBuffer %uint
                  %buffer = OpVariable %toBlock StorageBuffer)",
                .body = "%middle = " + GetParam() + R"( %toWord %buffer %u1
                  %old = OpAtomicExchange %uint %middle %u1 %u0 %u2)"});
  EXPECT_THAT(findOrderedOutputs(AnalyzedShader(in.words, 0, {})).members,
              ElementsAre(OrderedOutputs::Member{0, 3, 4, 8}));
}

TEST_P(Chains, ShowThatADistanceIsWrittenWithoutItsCapability) {
  Assembled in({.entry = R"(Vertex %main "main" %out)",
                .annotations = R"(OpDecorate %block Block
                  OpMemberDecorate %block 0 BuiltIn ClipDistance
                  OpMemberDecorate %block 1 BuiltIn CullDistance)",
                .globals = R"(%array = OpTypeArray %float %u1
                  %block = OpTypeStruct %array %array
                  %toBlock = OpTypePointer Output %block
                  %toFloat = OpTypePointer Output %float
                  %out = OpVariable %toBlock Output)",
                .body = "%cull = " + GetParam() + " %toFloat %out %u1 %u0"});
  EXPECT_THAT(outputsOf(AnalyzedShader(in.words, 0, {})).at(0).leaves,
              ElementsAre(Field(&Leaf::name, "gl_CullDistance[0]")));
}

} // namespace
} // namespace spvrt::harness
