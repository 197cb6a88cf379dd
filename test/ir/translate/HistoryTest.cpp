// A thread reuses its MLIR contexts, which must not show in any result.

#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"
#include "support/Format.h"

#include <gmock/gmock.h>

#include <future>

namespace spvrt {
namespace {

/// Its structs have the same names whatever the variant, and other bodies. One is not used.
Words makeModule(int variant) {
  std::string member = variant % 2 ? "%uint" : "%float";
  std::string text =
      formatted(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpName %Named "Named"
    OpMemberDecorate %Named 0 Offset {0}
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %float = OpTypeFloat 32
    {2}
    %Inner = OpTypeStruct {1} {1}
    %Named = OpTypeStruct %Inner
    %sampler = OpTypeSampler
    %pointer = OpTypePointer Private %Named
    %variable = OpVariable %pointer Private
    %main = OpFunction %void None %signature
    %entry = OpLabel
    OpReturn
    OpFunctionEnd)",
                4 * variant, member, variant % 3 ? "%unused = OpTypeStruct %uint" : "");
  return *assemble(text, "module.spvasm", *parseTargetEnv("vulkan1.1"));
}

template <typename Call>
auto onNewThread(Call call) {
  return std::async(std::launch::async, call).get();
}

TEST(History, EarlierModulesChangeNoTextAndNoWord) {
  constexpr int kVariants = 7, kRounds = 600; // Enough for a context to be replaced twice.
  std::vector<std::string> texts;
  std::vector<Words> exported;
  for (int variant = 0; variant < kVariants; ++variant) {
    texts.push_back(onNewThread([&] { return *importModule(makeModule(variant)); }));
    exported.push_back(onNewThread([&] { return *exportModule(texts.back(), "a.mlir"); }));
  }
  ASSERT_NE(exported[0], exported[1]);
  for (int round = 0; round < kRounds; ++round) {
    int variant = round % kVariants;
    ASSERT_EQ(*importModule(makeModule(variant)), texts[variant]) << round;
    ASSERT_EQ(*exportModule(texts[variant], "a.mlir"), exported[variant]) << round;
  }
}

std::string moduleWith(std::string_view type) {
  return formatted("spirv.module Logical GLSL450 requires #spirv.vce<v1.0, [Shader], []> {{\n"
                   "  spirv.GlobalVariable @v : !spirv.ptr<{}, Private>\n}}",
                   type);
}

TEST(History, AStructMayBeSpelledAsThePrinterDoesNot) {
  for (const char *type : {"!spirv.struct< S, (f32)>", "!spirv.struct<S, (i32)>",
                           "!spirv<struct <S, (f32, i32)>>", "!spirv.struct< S, (f32 [4])>"}) {
    Result<Words> words = exportModule(moduleWith(type), "a.mlir");
    ASSERT_TRUE(words) << words.error().message;
    EXPECT_EQ(*words, onNewThread([&] { return *exportModule(moduleWith(type), "a.mlir"); }));
  }
}

TEST(History, ATextCannotUseTheStructOfAnEarlierOne) {
  ASSERT_TRUE(exportModule(moduleWith("!spirv.struct< S, (f32)>"), "a.mlir"));
  Result<Words> words = exportModule(moduleWith("!spirv.struct<S>"), "b.mlir");
  ASSERT_FALSE(words);
  EXPECT_THAT(words.error().message, testing::StartsWith("b.mlir:2:"));
}

} // namespace
} // namespace spvrt
