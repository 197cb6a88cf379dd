#include "model/view/Layout.h"

#include "model/Assembled.h"

namespace spvrt::model {
namespace {

/// In std140: `vec3 plain; mat2x3 byColumn; layout(row_major) mat2x3 byRow[2];`
class Layout : public testing::Test {
protected:
  Part at(std::initializer_list<uint64_t> path) const {
    Part part{in["block"]};
    for (uint64_t index : path)
      part = childOf(in.module, part, index);
    return part;
  }

  Assembled in{{.annotations = R"(OpMemberDecorate %block 0 Offset 0
                  OpMemberDecorate %block 1 Offset 16
                  OpMemberDecorate %block 1 ColMajor
                  OpMemberDecorate %block 1 MatrixStride 16
                  OpMemberDecorate %block 2 Offset 48
                  OpMemberDecorate %block 2 RowMajor
                  OpMemberDecorate %block 2 MatrixStride 16
                  OpDecorate %array ArrayStride 48)",
                .globals = R"(%array = OpTypeArray %mat2x3 %u2
                  %block = OpTypeStruct %vec3 %mat2x3 %array)"}};
};

TEST_F(Layout, PlacesComponents) {
  EXPECT_EQ(at({0, 2}).offset, 8U);
  EXPECT_EQ(at({1, 1, 2}).offset, 16U + 16 + 2 * 4);
  EXPECT_EQ(at({2, 1, 1, 2}).offset, 48U + 48 + 4 + 2 * 16);
  EXPECT_EQ(at({2, 1, 1, 2}).type, in["float"]);
}

TEST_F(Layout, SwapsTheStridesOfARowMajorMatrix) {
  EXPECT_EQ(strideOf(in.module, at({1})), 16U);
  EXPECT_EQ(strideOf(in.module, at({1, 0})), 4U);
  EXPECT_EQ(strideOf(in.module, at({2, 0})), 4U);
  EXPECT_EQ(strideOf(in.module, at({2, 0, 0})), 16U);
}

TEST_F(Layout, MeasuresParts) {
  EXPECT_EQ(extentOf(in.module, at({1, 0})), 12U);
  EXPECT_EQ(extentOf(in.module, at({2, 0, 0})), 2U * 16 + 4);
  EXPECT_EQ(extentOf(in.module, at({2, 0})), 48U);
  EXPECT_EQ(extentOf(in.module, at({})), 48U + 2 * 48);
  EXPECT_EQ(packedSize(in.module, in["block"]), 12U + 3 * 24);
  EXPECT_EQ(scalarSize(in.module, in["double"]), 8U);
  EXPECT_EQ(scalarSize(in.module, in["vec3"]), 0U);
}

} // namespace
} // namespace spvrt::model
