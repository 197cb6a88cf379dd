#include "Shader.h"

namespace spvrt::interface {
namespace {

using testing::HasSubstr;

// Scopes: %u1 is Device, %u2 Workgroup, %u3 Subgroup and %u5 QueueFamily.

/// Runs `code` between a store to shared memory and its copy to the second member of a buffer.
/// %p points to the first member.
std::string kernel(const std::string &code, const std::string &memoryModel = "GLSL450") {
  return Shader{.decorations = R"(OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0
    OpMemberDecorate %Block 1 Offset 4
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 0
    ; decorations)",
                .globals = R"(%Block = OpTypeStruct %uint %uint
    %blockPointer = OpTypePointer StorageBuffer %Block
    %sharedPointer = OpTypePointer Workgroup %uint
    %data = OpVariable %blockPointer StorageBuffer
    %shared = OpVariable %sharedPointer Workgroup
    %releaseBuffers = OpConstant %uint 0x44
    %orderBuffers = OpConstant %uint 0x48
    %orderShared = OpConstant %uint 0x108
    %orderBoth = OpConstant %uint 0x148
    %orderImages = OpConstant %uint 0x808)",
                .body = R"(%p = OpAccessChain %bufferUint %data %u0
    %q = OpAccessChain %bufferUint %data %u1
    OpStore %shared %u1
    )" + code + "\n%x = OpLoad %uint %shared\nOpStore %q %x",
                .memoryModel = memoryModel}
      .text();
}

std::string between(const std::string &original, const std::string &second) {
  return changes(kernel(original), kernel(second));
}

const std::string kBarrier = "OpControlBarrier %u2 %u2 %orderShared\n";

TEST(Barriers, MayNotGetWeaker) {
  EXPECT_THAT(between(kBarrier, ""), HasSubstr("weaker: synchronization loses"));
  EXPECT_EQ(between(kBarrier, "OpControlBarrier %u3 %u2 %orderShared"),
            "weaker: synchronization narrows the control barrier from Workgroup to Subgroup scope");
  EXPECT_EQ(between("OpControlBarrier %u2 %u2 %orderBoth", kBarrier),
            "weaker: synchronization loses Acquire on buffers, Release on buffers");
  EXPECT_EQ(between("", kBarrier), "");
  EXPECT_EQ(between(kBarrier, "OpControlBarrier %u2 %u1 %orderBoth"), "");
}

TEST(Barriers, MayBeMergedAndRepeated) {
  EXPECT_EQ(between(kBarrier + kBarrier, kBarrier), "");
  std::string apart = "OpMemoryBarrier %u2 %orderBuffers\n" + kBarrier;
  EXPECT_EQ(between(apart, "OpControlBarrier %u2 %u2 %orderBoth"), "");
  EXPECT_EQ(between("OpControlBarrier %u2 %u2 %orderBoth", apart), "");
  EXPECT_EQ(changes(kernel(kBarrier), kernel("%call = OpFunctionCall %void %wait") +
                                          "%wait = OpFunction %void None %fn\n%start = OpLabel\n" +
                                          kBarrier + "OpReturn\nOpFunctionEnd"),
            "");
}

TEST(Barriers, MayLoseWhatOrdersNothing) {
  EXPECT_EQ(between("OpMemoryBarrier %u1 %orderShared\n" + kBarrier, kBarrier), "");
  EXPECT_EQ(between("OpMemoryBarrier %u1 %orderImages", ""), "");
}

TEST(Barriers, InterlocksMustStay) {
  std::string locked = Shader{.model = "Fragment",
                              .modes = "OpExecutionMode %main PixelInterlockOrderedEXT",
                              .body = "OpBeginInvocationInterlockEXT OpEndInvocationInterlockEXT"}
                           .text();
  EXPECT_EQ(afterEdits(locked, {{"OpBeginInvocationInterlockEXT OpEndInvocationInterlockEXT", ""}}),
            "weaker: synchronization loses the fragment interlock");
  EXPECT_THAT(afterEdits(locked, {{"Ordered", "Unordered"}}), HasSubstr("execution mode changes"));
}

TEST(Atomics, KeepScopeAndOrder) {
  std::string release = "OpAtomicStore %p %u1 %releaseBuffers %u1\n";
  std::string relaxed = "OpAtomicStore %p %u1 %u0 %u1\n";
  EXPECT_EQ(between(release, relaxed),
            "weaker: a write to set 0, binding 0 loses Release on buffers");
  EXPECT_EQ(between(release + release, release + relaxed), between(release, relaxed));
  EXPECT_EQ(between(relaxed, release), "");
  EXPECT_EQ(between(release, "%old = OpAtomicExchange %uint %p %u1 %orderBuffers %u1"), "");
  EXPECT_THAT(between(relaxed, "OpAtomicStore %p %u2 %u0 %u1"), HasSubstr("narrows atomicity"));
  EXPECT_EQ(between("OpAtomicStore %shared %u1 %u0 %u1", "OpAtomicStore %shared %u2 %u0 %u1"), "");
}

TEST(Atomics, StayAtomic) {
  EXPECT_THAT(between("OpAtomicStore %p %u1 %u0 %u1", "OpStore %p %u1"),
              HasSubstr("loses atomicity"));
  EXPECT_EQ(between("OpStore %p %u1", "OpAtomicStore %p %u1 %u0 %u1"), "");
  EXPECT_EQ(between("%old = OpAtomicIIncrement %uint %p %u1 %u0",
                    "%old = OpAtomicIAdd %uint %p %u1 %u0 %u1"),
            "");
}

TEST(Qualifiers, StayOnUsedMembers) {
  for (const std::string name : {"Coherent", "Volatile"}) {
    Edits onFirst = {{"; decorations", "OpMemberDecorate %Block 0 " + name}};
    std::string storing = kernel("OpStore %p %u1");
    EXPECT_EQ(afterUndoing(storing, onFirst), "weaker: a write to set 0, binding 0 loses " + name);
    EXPECT_EQ(afterEdits(storing, onFirst), "");
    EXPECT_EQ(afterUndoing(kernel(""), onFirst), "");
    EXPECT_EQ(changes(edited(storing, onFirst),
                      edited(storing, {{"; decorations", "OpDecorate %data " + name}})),
              "");
  }
}

TEST(Qualifiers, StayAsOperandsOfTheVulkanModel) {
  std::string available =
      kernel("OpStore %p %u1 MakePointerAvailable|NonPrivatePointer %u5", "Vulkan");
  EXPECT_THAT(changes(available, kernel("OpStore %p %u1", "Vulkan")), HasSubstr("loses Coherent"));
  EXPECT_THAT(afterEdits(available, {{"Pointer %u5", "Pointer %u2"}}),
              HasSubstr("narrows Coherent from QueueFamily to Workgroup scope"));
  EXPECT_EQ(afterUndoing(available, {{"Pointer %u5", "Pointer %u2"}}), "");
}

TEST(MemoryModel, IsBehaviorAndComesFirst) {
  EXPECT_THAT(changes(kernel(kBarrier, "Vulkan"), kernel("")),
              testing::StartsWith("the memory model changes from Vulkan to GLSL450\nweaker: "));
}

} // namespace
} // namespace spvrt::interface
