#include "run/plan/Compare.h"

#include <gtest/gtest.h>

namespace spvrt::plan {
namespace {

constexpr Scalar kHalf{Scalar::Kind::Float, 16};

TEST(Scalar, EveryHalfSurvivesAsANumber) {
  for (uint64_t bits = 0; bits <= 0xFFFF; ++bits)
    if (!kHalf.isNan(bits))
      ASSERT_EQ(kHalf.fromNumber(kHalf.toNumber(bits)), bits);
  EXPECT_EQ(kHalf.toNumber(0x7BFF), 65504);
  EXPECT_EQ(kHalf.toNumber(0x0001), 0x1p-24);
  EXPECT_EQ(kHalf.fromNumber(1 + 0x1p-11), 0x3C00U) << "a tie goes to the even neighbour";
  EXPECT_EQ(kHalf.fromNumber(-1e9), 0xFC00U);
}

TEST(Scalar, UlpsCountAcrossZero) {
  EXPECT_EQ(kFloat32.ulpsBetween(0x80000002, 0x00000003), 5U);
  EXPECT_EQ(kFloat32.ulpsBetween(0x80000000, 0), 0U);
}

TEST(Scalar, ParsesOnlyWhatFits) {
  Scalar byte{Scalar::Kind::Signed, 8};
  EXPECT_EQ(byte.parse("-128"), 0x80U);
  EXPECT_EQ(byte.parse("0x81"), 0x81U);
  EXPECT_EQ(byte.parse("010"), 10U);
  for (const char *text : {"-129", "256", "1.5", "", "1x"})
    EXPECT_FALSE(byte.parse(text)) << text;
}

TEST(Compare, TellsNanBitsFromNumbers) {
  Field items{.name = "v", .count = 3, .stride = 4, .members = {{.scalar = kFloat32}}};
  Plan plan{.resources = {{.data = Bytes(12), .layout = items, .observed = true}}};
  auto outcome = [](const Words &words) { return Outcome{.contents = {toBytes(asBytes(words))}}; };
  Outcome before = outcome({0x7FC00000, 0, 0x7FC00000});

  std::optional<Mismatch> mismatch =
      compare(plan, before, outcome({0xFFC00001, 0x80000000, 0x7FC00000}));
  ASSERT_TRUE(mismatch);
  EXPECT_EQ(mismatch->words, 2U);
  EXPECT_EQ(mismatch->nanWords, 1U);
  EXPECT_EQ(describe(plan.resources[0], mismatch->place), "v[1]");
  EXPECT_FALSE(compare(plan, before, outcome({0xFFC00001, 0x80000000, 0x7FC00000}),
                       {.ulps = 0, .nansAreEqual = true}));
  EXPECT_TRUE(compare(plan, before, outcome({0x7F800000, 0, 0x7FC00000}),
                      {.ulps = UINT64_MAX, .nansAreEqual = true}));
}

TEST(SharedBytes, CopiesShareUntilOneChanges) {
  SharedBytes first = Bytes(4), second = first;
  EXPECT_EQ(&first[0], &second[0]);
  writeBits(second.edit(), 0, 32, 7);
  EXPECT_EQ(wordAt(first, 0), 0U);
  EXPECT_EQ(wordAt(second, 0), 7U);
}

} // namespace
} // namespace spvrt::plan
