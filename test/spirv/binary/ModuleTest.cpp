#include "spirv/binary/Module.h"
#include "spirv/binary/Writer.h"

#include <gmock/gmock.h>

namespace spvrt::binary {
namespace {

using enum spv::Op;
using testing::HasSubstr;

Words header() { return {spv::MagicNumber, 0x10300, 0, 100, 0}; }

std::string errorOf(const Words &words) {
  Result<Module> module = Module::parse(words);
  return module ? "accepted" : module.error().message;
}

TEST(Module, SizesSwitchLiteralsByTheSelector) {
  Words words = header();
  appendInstruction(words, OpTypeInt, {1, 64, 0});
  appendInstruction(words, OpConstant, {1, 2, 7, 1});
  appendInstruction(words, OpLabel, {3});
  appendInstruction(words, OpSwitch, {2, 3, 5, 2, 3});
  Result<Module> module = Module::parse(words);
  ASSERT_TRUE(module);
  EXPECT_EQ(module->definition(2)->number(0), 0x100000007U);
  const Instruction &branch = module->instructions().back();
  ASSERT_EQ(branch.operands.size(), 4U);
  EXPECT_EQ(branch.number(2), 0x200000005U);
  EXPECT_TRUE(branch.operands[3].isId());
}

TEST(Module, DecodesTheParametersOfMaskBitsInOrder) {
  Words words = header();
  appendInstruction(words, OpTypeVoid, {1});
  appendInstruction(words, OpStore, {1, 1, /*Aligned|MakePointerAvailable*/ 0xA, 64, 1});
  Result<Module> module = Module::parse(words);
  ASSERT_TRUE(module);
  EXPECT_FALSE(module->instructions().back().operands[3].isId());
  EXPECT_TRUE(module->instructions().back().operands[4].isId());
}

TEST(Module, RefusesAnUnknownOpcodeByNumber) {
  Words words = header();
  words.push_back(0x1FFF0);
  EXPECT_EQ(errorOf(words), "word 5: opcode 65520 is not in the SPIR-V grammar, version " +
                                std::string(grammarVersion()));
}

TEST(Module, RefusesMoreWordsThanTheLimit) {
  Words words = header();
  words.resize(kMaxModuleWords + 1);
  EXPECT_THAT(errorOf(words), HasSubstr("67108865 words, is over the limit of 67108864"));
}

TEST(Module, NamesThePlaceOfDamage) {
  Words words = header();
  appendInstruction(words, OpTypeVector, {1, 2, 4});
  EXPECT_EQ(errorOf(words), "word 5: OpTypeVector: %2 is not defined");
  appendInstruction(words, OpTypeBool, {1});
  EXPECT_EQ(errorOf(words), "word 9: OpTypeBool: %1 is defined twice");
  words.pop_back();
  EXPECT_THAT(errorOf(words), HasSubstr("word 9: OpTypeBool: the binary is truncated"));
  words.resize(3);
  EXPECT_THAT(errorOf(words), HasSubstr("the header is truncated"));
}

} // namespace
} // namespace spvrt::binary
