#include "model/Assembled.h"

namespace spvrt::model {
namespace {

using testing::ElementsAre;

TEST(Module, AppliesDecorationGroups) {
  Assembled in({.annotations = R"(OpDecorate %bound Binding 7
                  %bound = OpDecorationGroup
                  OpGroupDecorate %bound %buffer
                  OpDecorate %placed Offset 16
                  %placed = OpDecorationGroup
                  OpGroupMemberDecorate %placed %block 1
                  OpMemberDecorate %block 0 Offset 0
                  OpDecorate %block Block)",
                .globals = R"(%block = OpTypeStruct %uint %uint
                  %pointer = OpTypePointer StorageBuffer %block
                  %buffer = OpVariable %pointer StorageBuffer)"});
  EXPECT_EQ(in.module.decoration(in["buffer"], Decoration::Binding), 7U);
  EXPECT_EQ(in.module.decoration(in["block"], Decoration::Offset, 1), 16U);
  EXPECT_EQ(in.module.decoration(in["block"], Decoration::Block), 0U);
  EXPECT_EQ(in.module.decoration(in["block"], Decoration::Offset), std::nullopt);
}

TEST(Module, FoldsOperationsOnConstants) {
  Assembled in({.globals = R"(%long = OpTypeInt 64 1
    %minus7 = OpSpecConstant %int -7
    %three = OpConstant %int 3
    %quotient = OpSpecConstantOp %int SDiv %minus7 %three
    %remainder = OpSpecConstantOp %int SRem %minus7 %three
    %modulus = OpSpecConstantOp %int SMod %minus7 %three
    %shifted = OpSpecConstantOp %int ShiftRightArithmetic %minus7 %u1
    %wide = OpSpecConstantOp %long SConvert %minus7
    %isLess = OpSpecConstantOp %bool SLessThan %minus7 %three
    %isNotLess = OpSpecConstantOp %bool LogicalNot %isLess
    %chosen = OpSpecConstantOp %uint Select %isNotLess %u2 %u3)"});
  EXPECT_THAT(in.value("quotient"), ElementsAre(uint32_t(-2)));
  EXPECT_THAT(in.value("remainder"), ElementsAre(uint32_t(-1)));
  EXPECT_THAT(in.value("modulus"), ElementsAre(2));
  EXPECT_THAT(in.value("shifted"), ElementsAre(uint32_t(-4)));
  EXPECT_THAT(in.value("wide"), ElementsAre(uint64_t(-7)));
  EXPECT_THAT(in.value("isNotLess"), ElementsAre(0));
  EXPECT_THAT(in.value("chosen"), ElementsAre(3));
}

TEST(Module, FoldsOperationsOnFloats) {
  // The first is 1 + 2^-20, which is 1 as a half. The second is too large for one.
  Assembled in({.globals = R"(%near = OpSpecConstant %float 0x1.00001p+0
    %large = OpSpecConstant %float 1e6
    %one = OpSpecConstantOp %float QuantizeToF16 %near
    %infinity = OpSpecConstantOp %float QuantizeToF16 %large)"});
  EXPECT_THAT(in.value("one"), ElementsAre(0x3F800000));
  EXPECT_THAT(in.value("infinity"), ElementsAre(0x7F800000));
}

TEST(Module, FoldsOperationsOnVectors) {
  Assembled in({.globals = R"(%rising = OpSpecConstantComposite %uvec3 %u1 %u2 %u3
    %null = OpConstantNull %uvec3
    %squares = OpSpecConstantOp %uvec3 IMul %rising %rising
    %mixed = OpSpecConstantOp %uvec3 VectorShuffle %null %squares 5 0 4
    %inserted = OpSpecConstantOp %uvec3 CompositeInsert %u3 %mixed 1
    %first = OpSpecConstantOp %uint CompositeExtract %inserted 0)"});
  EXPECT_THAT(in.value("inserted"), ElementsAre(9, 3, 4));
  EXPECT_THAT(in.value("first"), ElementsAre(9));
}

TEST(Module, SizesArraysUnderTheSpecialization) {
  Source source{.annotations = "OpDecorate %count SpecId 4",
                .globals = R"(%count = OpSpecConstant %uint 5
                  %twice = OpSpecConstantOp %uint IMul %count %u2
                  %array = OpTypeArray %float %twice)"};
  Assembled usual(source), given(source, {{4, 8}}), empty(source, {{4, 0}});
  EXPECT_EQ(usual.module.length(usual["array"]), 10U);
  EXPECT_EQ(given.module.length(given["array"]), 16U);
  EXPECT_THROW(empty.module.length(empty["array"]), Unsupported);
}

TEST(Module, FollowsPointersToTheirRoot) {
  Assembled in({.globals = R"(%toMatrix = OpTypePointer Private %mat2x3
                  %toColumn = OpTypePointer Private %vec3
                  %toFloat = OpTypePointer Private %float
                  %matrix = OpVariable %toMatrix Private)",
                .body = R"(%column = OpInBoundsAccessChain %toColumn %matrix %u1
                  %copy = OpCopyObject %toColumn %column
                  %number = OpAccessChain %toFloat %copy %u2)"});
  EXPECT_EQ(in.module.baseOf(in["number"]), in["copy"]);
  EXPECT_EQ(in.module.baseOf(in["matrix"]), 0U);
  EXPECT_EQ(in.module.rootOf(in["number"]), in["matrix"]);
  EXPECT_EQ(in.module.storage(in["number"]), StorageClass::Private);
  EXPECT_EQ(in.module.component(in.module.contents(in["matrix"])), in["float"]);
}

TEST(Module, RefusesWordsThatAreNoModule) { EXPECT_THROW(Module(Words{1, 2, 3}), Unsupported); }

} // namespace
} // namespace spvrt::model
