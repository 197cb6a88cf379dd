#include "spirv/binary/Module.h"

#include <gmock/gmock.h>
#include <spirv/unified1/GLSL.std.450.h>

namespace spvrt::binary {
namespace {

using enum spv::Op;

const InstructionSpec &specOf(spv::Op op) { return *coreSet().find(static_cast<uint32_t>(op)); }
const InstructionSpec &specOf(GLSLstd450 op) { return *findExtendedSet("GLSL.std.450")->find(op); }

/// The names of those with the trait, among the opcodes of SPIR-V 1.0 to 1.3.
std::string namesWith(Trait trait) {
  std::string names;
  for (const InstructionSpec &spec : coreSet().instructions)
    if (spec.has(trait) && spec.opcode < static_cast<uint32_t>(OpCopyLogical))
      names += (names.empty() ? "" : " ") + std::string(spec.name);
  return names;
}

TEST(Traits, GiveEffects) {
  EXPECT_EQ(specOf(OpFAdd).effect, Effect::None);
  EXPECT_EQ(specOf(OpLoad).effect, Effect::Reads);
  EXPECT_EQ(specOf(OpImageRead).effect, Effect::Reads);
  EXPECT_EQ(specOf(GLSLstd450InterpolateAtSample).effect, Effect::Reads);
  EXPECT_EQ(specOf(OpCopyMemory).effect, Effect::Writes);
  EXPECT_EQ(specOf(OpAtomicLoad).effect, Effect::Ordered);
  EXPECT_EQ(specOf(OpControlBarrier).effect, Effect::Ordered);
  EXPECT_EQ(specOf(OpReadClockKHR).effect, Effect::Ordered);
}

TEST(Traits, NameTheWrittenOperand) {
  EXPECT_EQ(specOf(OpStore).written, 0);
  EXPECT_EQ(specOf(OpAtomicIAdd).written, 0);
  EXPECT_EQ(specOf(GLSLstd450Modf).written, 1);
  EXPECT_EQ(specOf(GLSLstd450ModfStruct).written, -1);
  EXPECT_EQ(specOf(OpAtomicLoad).written, -1);
  EXPECT_TRUE(specOf(OpAtomicLoad).accessesMemory());
  EXPECT_FALSE(specOf(OpAccessChain).accessesMemory());
}

TEST(Traits, TellWhatDependsOnOtherInvocations) {
  for (spv::Op op : {OpDPdx, OpImageSampleImplicitLod, OpImageQueryLod, OpGroupNonUniformBallot})
    EXPECT_TRUE(specOf(op).has(Trait::Convergent) && !specOf(op).isPure) << specOf(op).name;
  EXPECT_FALSE(specOf(OpImageSampleExplicitLod).has(Trait::Convergent));
  EXPECT_TRUE(specOf(GLSLstd450Sqrt).isPure);
  EXPECT_FALSE(specOf(GLSLstd450Frexp).isPure);
}

TEST(Traits, NameWholeFamilies) {
  EXPECT_EQ(namesWith(Trait::AccessChain),
            "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain");
  EXPECT_EQ(namesWith(Trait::PlainAccessChain), "AccessChain InBoundsAccessChain");
  EXPECT_EQ(namesWith(Trait::DividesIntegers), "UDiv SDiv UMod SRem SMod");
  EXPECT_EQ(namesWith(Trait::Shifts), "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical");
  EXPECT_EQ(namesWith(Trait::Gathers),
            "ImageGather ImageDrefGather ImageSparseGather ImageSparseDrefGather");
  EXPECT_EQ(namesWith(Trait::ConvertsNumber), "ConvertFToU ConvertFToS ConvertSToF ConvertUToF "
                                              "UConvert SConvert FConvert QuantizeToF16");
}

TEST(Traits, KeepLookalikesApart) {
  EXPECT_TRUE(specOf(OpFUnordNotEqual).has(Trait::Compares));
  EXPECT_FALSE(specOf(OpGroupNonUniformAllEqual).has(Trait::Compares));
  EXPECT_FALSE(specOf(OpImageTexelPointer).has(Trait::ImageOperation));
  EXPECT_FALSE(specOf(OpTypeForwardPointer).has(Trait::PointerType));
  EXPECT_TRUE(specOf(OpFMul).has(Trait::CorrectlyRounded));
  EXPECT_FALSE(specOf(OpFDiv).has(Trait::CorrectlyRounded));
}

} // namespace
} // namespace spvrt::binary
