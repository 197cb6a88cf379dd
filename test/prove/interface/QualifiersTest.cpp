#include "Shader.h"

namespace spvrt::interface {
namespace {

using testing::HasSubstr;

/// Two storage buffers, whose first words %p and %q point to.
std::string withBuffers(const std::string &model, const std::string &body,
                        const std::string &decorations) {
  return Shader{.model = model,
                .decorations = R"(OpDecorate %Block Block
    OpMemberDecorate %Block 0 Offset 0
    OpDecorate %first DescriptorSet 0
    OpDecorate %first Binding 0
    OpDecorate %second DescriptorSet 0
    OpDecorate %second Binding 1
    )" + decorations + (model == "Vertex" ? "\nOpDecorate %out Location 0" : ""),
                .globals = R"(%Block = OpTypeStruct %uint
    %blockPointer = OpTypePointer StorageBuffer %Block
    %first = OpVariable %blockPointer StorageBuffer
    %second = OpVariable %blockPointer StorageBuffer
    )" + std::string(model == "Vertex" ? "%out = OpVariable %outFloat Output" : ""),
                .body = "%p = OpAccessChain %bufferUint %first %u0\n"
                        "%q = OpAccessChain %bufferUint %second %u0\n%x = OpLoad %uint %p\n" +
                        body}
      .text();
}

TEST(Aliased, StaysWhereAnAliasIsWritten) {
  std::string both = "OpDecorate %first Aliased\nOpDecorate %second Aliased";
  Edits lost = {{"OpDecorate %first Aliased", ""}};
  std::string copying = withBuffers("GLCompute", "OpStore %q %x", both);
  EXPECT_EQ(afterEdits(copying, lost), "set 0, binding 0 loses Aliased");
  EXPECT_EQ(afterUndoing(copying, lost), "");
  EXPECT_EQ(afterEdits(withBuffers("GLCompute", "OpStore %p %u1", both), lost), "");
}

TEST(NonWritable, StaysWhereItSparesAFeature) {
  std::string fixed = "OpDecorate %first NonWritable",
              shown = "%f = OpBitcast %float %x\nOpStore %out %f";
  EXPECT_THAT(afterEdits(withBuffers("Vertex", shown, fixed), {{fixed, ""}}),
              HasSubstr("loses NonWritable, so the pipeline needs vertexPipelineStoresAndAtomics"));
  EXPECT_EQ(afterEdits(withBuffers("Vertex", "OpStore %q %x", fixed), {{fixed, ""}}), "");
  EXPECT_EQ(afterEdits(withBuffers("GLCompute", "OpStore %q %x", fixed), {{fixed, ""}}), "");
}

const std::string kAddressed = edited(
    Shader{.decorations = "; decorations",
           .globals = "%uvec2 = OpTypeVector %uint 2\n%where = OpConstantComposite %uvec2 %u4 %u1\n"
                      "%address = OpTypePointer PhysicalStorageBuffer %uint\n"
                      "%holder = OpTypePointer Function %address",
           .body = "%held = OpVariable %holder Function\n%p = OpBitcast %address %where\n"
                   "OpStore %held %p\n%q = OpLoad %address %held\n%x = OpLoad %uint %q Aligned 4\n"
                   "%bits = OpCompositeConstruct %uvec2 %x %x\n%r = OpBitcast %address %bits\n"
                   "OpStore %r %u1 Aligned 16"}
        .text(),
    {{"Logical", "PhysicalStorageBuffer64"},
     {"OpCapability Shader\n",
      "OpCapability Shader\nOpCapability PhysicalStorageBufferAddresses\n"},
     {"; decorations", "OpDecorate %held AliasedPointer"}});

TEST(BufferReferences, PromiseNoMore) {
  EXPECT_THAT(afterEdits(kAddressed, {{"Aligned 16", "Aligned 64"}}),
              HasSubstr("alignment of 64 bytes, and the original's of 16"));
  EXPECT_EQ(afterEdits(kAddressed, {{"Aligned 16", "Aligned 8"}}), "");
  EXPECT_EQ(afterEdits(kAddressed, {{"AliasedPointer", "RestrictPointer"}}),
            "a buffer reference gains Restrict");
  EXPECT_EQ(afterUndoing(kAddressed, {{"AliasedPointer", "RestrictPointer"}}), "");
}

TEST(BufferReferences, GainRestrictBesideOneThatHasIt) {
  std::string two =
      edited(kAddressed, {{"OpDecorate %held AliasedPointer", "OpDecorate %held RestrictPointer\n"
                                                              "OpDecorate %other AliasedPointer"},
                          {"%p = ", "%other = OpVariable %holder Function\n%p = "},
                          {"OpStore %r %u1", "OpStore %other %r\n%s = OpLoad %address %other\n"
                                             "OpStore %s %u1"}});
  EXPECT_EQ(afterEdits(two, {{"AliasedPointer", "RestrictPointer"}}),
            "a buffer reference gains Restrict");
  EXPECT_EQ(afterUndoing(two, {{"AliasedPointer", "RestrictPointer"}}), "");
  EXPECT_EQ(afterEdits(two, {{"Aligned 16", "Aligned 8"}}), "");
}

TEST(SharedMemory, GrowsOnlyWithinWhatEveryDeviceHas) {
  auto withWords = [](int count) {
    return validModule(Shader{.globals = "%count = OpConstant %uint " + std::to_string(count) +
                                         "\n%tile = OpTypeArray %uint %count\n"
                                         "%sharedTile = OpTypePointer Workgroup %tile\n"
                                         "%sharedUint = OpTypePointer Workgroup %uint\n"
                                         "%s = OpVariable %sharedTile Workgroup",
                              .body = "%p = OpAccessChain %sharedUint %s %u1\nOpStore %p %u1"}
                           .text());
  };
  EXPECT_EQ(compare(withWords(64), withWords(4097), "", Host::Stays)->at(0).what,
            "shared memory grows from 256 to 16388 bytes, and Vulkan guarantees only 16384");
  EXPECT_TRUE(compare(withWords(64), withWords(4096), "", Host::Stays)->empty());
  EXPECT_TRUE(compare(withWords(9000), withWords(8000), "", Host::Stays)->empty());
  EXPECT_TRUE(compare(withWords(64), withWords(4097), "", Host::MayChange)->empty());
}

TEST(TessellationModes, MayHaveMovedToTheOtherStage) {
  std::string shader =
      Shader{.model = "TessellationEvaluation",
             .modes = "OpExecutionMode %main Triangles\nOpExecutionMode %main VertexOrderCw"}
          .text();
  std::string without = edited(shader, {{"OpExecutionMode %main VertexOrderCw", ""}});
  auto effectOf = [&](const std::string &second, Host host) {
    return (*compare(validModule(shader), validModule(second), "", host)).at(0).effect;
  };
  EXPECT_EQ(effectOf(without, Host::MayChange), Change::Effect::MayHaveMoved);
  EXPECT_EQ(effectOf(without, Host::Stays), Change::Effect::Behavior);
  EXPECT_EQ(effectOf(edited(shader, {{"OrderCw", "OrderCcw"}}), Host::MayChange),
            Change::Effect::Behavior);
}

} // namespace
} // namespace spvrt::interface
