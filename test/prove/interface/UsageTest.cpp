#include "Shader.h"

namespace spvrt::interface {
namespace {

/// A vertex shader with the input %in, the outputs %out and %size, and two local variables.
std::string shader(const std::string &body, const std::string &functions = "") {
  return Shader{.model = "Vertex",
                .decorations = R"(OpDecorate %in Location 0
    OpDecorate %out Location 0
    OpDecorate %size BuiltIn PointSize
    OpDecorate %flag SpecId 0)",
                .globals = R"(%in = OpVariable %inFloat Input
    %out = OpVariable %outFloat Output
    %size = OpVariable %outFloat Output
    %flag = OpSpecConstantFalse %bool
    %takesBool = OpTypeFunction %void %bool
    %takesPointer = OpTypeFunction %void %localFloat)",
                .body = R"(%local = OpVariable %localFloat Function
    %counter = OpVariable %localUint Function
    OpStore %out %one
    )" + body,
                .functions = functions}
      .text();
}

std::string guarded(const std::string &condition, const std::string &code) {
  return "\nOpSelectionMerge %merge None\nOpBranchConditional " + condition +
         " %then %merge\n%then = OpLabel\n" + code + "\nOpBranch %merge\n%merge = OpLabel\n";
}

bool isDead(const std::string &body, const std::string &functions = "") {
  return changes(shader(body, functions), shader("")).empty();
}

/// Whether the input affects anything in `body`, which has its value as %x.
bool needsInput(const std::string &body, const std::string &functions = "") {
  return !changes(shader(""), shader("%x = OpLoad %float %in\n" + body, functions)).empty();
}

const std::string kWrite = "OpStore %size %one";

TEST(DeadCode, BranchesOnConstants) {
  EXPECT_TRUE(isDead(guarded("%false", kWrite)));
  EXPECT_TRUE(isDead("%c = OpULessThan %bool %u2 %u1" + guarded("%c", kWrite)));
  EXPECT_TRUE(isDead("%c = OpLogicalAnd %bool %flag %false" + guarded("%c", kWrite)));
  EXPECT_FALSE(isDead("%c = OpULessThan %bool %u1 %u2" + guarded("%c", kWrite)));
  EXPECT_FALSE(isDead(guarded("%flag", kWrite)));
}

TEST(DeadCode, Switches) {
  auto on = [](const std::string &selector) {
    return "OpSelectionMerge %merge None\nOpSwitch " + selector + " %merge 2 %case\n" +
           "%case = OpLabel\n" + kWrite + "\nOpBranch %merge\n%merge = OpLabel";
  };
  EXPECT_TRUE(isDead(on("%u1")));
  EXPECT_FALSE(isDead(on("%u2")));
}

TEST(DeadCode, LoopsThroughVariables) {
  // for (counter = 0; counter < count; ++counter) if (counter == 1) write
  auto loop = [](const std::string &count) {
    return R"(OpStore %counter %u0
      OpBranch %head
      %head = OpLabel
      %i = OpLoad %uint %counter
      %more = OpULessThan %bool %i )" +
           count + R"(
      OpLoopMerge %done %next None
      OpBranchConditional %more %body %done
      %body = OpLabel
      %c = OpIEqual %bool %i %u1)" +
           guarded("%c", kWrite) + R"(OpBranch %next
      %next = OpLabel
      %j = OpIAdd %uint %i %u1
      OpStore %counter %j
      OpBranch %head
      %done = OpLabel)";
  };
  EXPECT_TRUE(isDead(loop("%u0")));
  EXPECT_FALSE(isDead(loop("%u2")));
}

TEST(DeadCode, Calls) {
  std::string function = R"(%f = OpFunction %void None %takesBool
    %c = OpFunctionParameter %bool
    %start = OpLabel)" + guarded("%c", kWrite) +
                         "OpReturn\nOpFunctionEnd";
  EXPECT_TRUE(isDead("", function));
  EXPECT_TRUE(isDead("%r = OpFunctionCall %void %f %false", function));
  EXPECT_FALSE(isDead("%r = OpFunctionCall %void %f %flag", function));
}

TEST(UnusedValues, Variables) {
  std::string copy = "%y = OpLoad %float %local\nOpStore %out %y";
  EXPECT_FALSE(needsInput("OpStore %local %x"));
  EXPECT_FALSE(needsInput("OpStore %local %x\nOpStore %local %one\n" + copy));
  EXPECT_TRUE(needsInput("OpStore %local %one\nOpStore %local %x\n" + copy));
  std::string function = R"(%f = OpFunction %void None %takesPointer
    %p = OpFunctionParameter %localFloat
    %start = OpLabel
    %y = OpLoad %float %p
    OpStore %out %y
    OpReturn
    OpFunctionEnd)";
  EXPECT_TRUE(needsInput("OpStore %local %x\n%r = OpFunctionCall %void %f %local", function));
}

TEST(UnusedValues, Components) {
  auto picking = [](const std::string &component) {
    return "%v = OpCompositeInsert %vec4 %x %ones 1\n%w = OpVectorShuffle %vec2 %v %v 1 0\n"
           "%y = OpCompositeExtract %float %w " +
           component + "\nOpStore %out %y";
  };
  EXPECT_TRUE(needsInput(picking("0")));
  EXPECT_FALSE(needsInput(picking("1")));
}

TEST(UnusedValues, Conditions) {
  std::string condition = "%c = OpFOrdLessThan %bool %x %one";
  EXPECT_FALSE(needsInput(condition + guarded("%c", "OpStore %local %one")));
  EXPECT_FALSE(needsInput(condition + guarded("%c", "OpStore %out %one")));
  EXPECT_TRUE(needsInput(condition + guarded("%c", "%y = OpFNegate %float %one\nOpStore %out %y")));
  EXPECT_TRUE(needsInput(condition + guarded("%c", "%two = OpFAdd %float %one %one") +
                         "%y = OpPhi %float %one %entry %two %then\nOpStore %out %y"));
}

} // namespace
} // namespace spvrt::interface
