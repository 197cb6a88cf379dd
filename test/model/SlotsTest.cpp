#include "model/view/Slots.h"

#include "model/Assembled.h"

namespace spvrt::model {
namespace {

/// A module whose one input, `%in`, has the type `%type`.
Source withInput(const std::string &stage, const std::string &annotations,
                 const std::string &types) {
  return {.entry = stage + R"( %main "main" %in)",
          .annotations = annotations,
          .globals =
              types + "\n%pointer = OpTypePointer Input %type\n%in = OpVariable %pointer Input"};
}

/// Each slot as `LOCATION.COMPONENT`.
std::string placesIn(const Source &source) {
  Assembled in(source);
  std::string text;
  for (const Slot &slot : StageVariable(in.entry(), in["in"]).slots)
    text += (text.empty() ? "" : " ") + std::to_string(slot.address.location) + "." +
            std::to_string(slot.address.component);
  return text;
}

TEST(Slots, GiveEachColumnALocation) {
  EXPECT_EQ(
      placesIn(withInput("Vertex", "OpDecorate %in Location 2", "%type = OpTypeMatrix %vec2 2")),
      "2.0 2.1 3.0 3.1");
}

TEST(Slots, GiveADoubleTwoComponents) {
  EXPECT_EQ(placesIn(withInput("Vertex", "OpDecorate %in Location 0",
                               "%dvec3 = OpTypeVector %double 3\n%type = OpTypeArray %dvec3 %u2")),
            "0.0 0.2 1.0 2.0 2.2 3.0");
}

TEST(Slots, StartEachElementAtTheComponent) {
  EXPECT_EQ(placesIn(withInput("Vertex", "OpDecorate %in Location 1\n OpDecorate %in Component 2",
                               "%type = OpTypeArray %vec2 %u2")),
            "1.2 1.3 2.2 2.3");
}

TEST(Slots, FollowTheLocationsOfMembers) {
  EXPECT_EQ(
      placesIn(withInput("TessellationEvaluation", R"(OpDecorate %block Block
                                 OpMemberDecorate %block 0 Location 5
                                 OpMemberDecorate %block 1 Location 1)",
                         "%block = OpTypeStruct %float %vec2\n%type = OpTypeArray %block %u3")),
      "5.0 1.0 1.1");
}

TEST(Slots, LeaveOutTheArrayOfVerticesButNotThatOfAPatch) {
  std::string located = "OpDecorate %in Location 0", array = "%type = OpTypeArray %float %u3";
  EXPECT_EQ(placesIn(withInput("TessellationEvaluation", located, array)), "0.0");
  EXPECT_EQ(
      placesIn(withInput("TessellationEvaluation", located + "\n OpDecorate %in Patch", array)),
      "0.0 1.0 2.0");
}

TEST(Slots, CountTheScalarsOfABuiltIn) {
  Assembled in(withInput("TessellationEvaluation", "OpDecorate %in BuiltIn TessLevelInner",
                         "%type = OpTypeArray %float %u2"));
  StageVariable levels(in.entry(), in["in"]);
  EXPECT_FALSE(levels.isArrayed);
  ASSERT_EQ(levels.slots.size(), 2U);
  EXPECT_EQ(levels.slots[1].address, (Slot::Address{spv::BuiltIn::TessLevelInner, 0, 1}));
}

} // namespace
} // namespace spvrt::model
