#include "Shader.h"

namespace spvrt::interface {
namespace {

using testing::HasSubstr;

/// Copies one scalar of a block to an output. `path` leads to it; %i is not known.
std::string reading(const std::string &types, const std::string &layout, const std::string &path,
                    const std::string &scalar = "%float") {
  return Shader{.model = "Vertex",
                .decorations = R"(OpName %Block "Data"
    OpDecorate %index BuiltIn VertexIndex
    OpDecorate %out Location 0
    OpDecorate %Block Block
    OpDecorate %data DescriptorSet 0
    OpDecorate %data Binding 1
    )" + layout,
                .globals = types + R"(
    %blockPointer = OpTypePointer StorageBuffer %Block
    %data = OpVariable %blockPointer StorageBuffer
    %index = OpVariable %inUint Input
    %out = OpVariable %outFloat Output
    %pointer = OpTypePointer StorageBuffer )" +
                           scalar,
                .body = "%i = OpLoad %uint %index\n%p = OpAccessChain %pointer %data " + path +
                        "\n%x = OpLoad " + scalar +
                        " %p\n%f = " + (scalar == "%float" ? "OpCopyObject" : "OpConvertUToF") +
                        " %float %x\nOpStore %out %f"}
      .text();
}

const std::string kFirstAt0 = "OpMemberDecorate %Block 0 Offset 0\n";

std::string second(const std::string &scalar) {
  return reading("%Block = OpTypeStruct %float " + scalar,
                 kFirstAt0 + "OpMemberDecorate %Block 1 Offset 4", "%u1", scalar);
}

std::string array(const std::string &element, int stride, const std::string &path) {
  return reading("%array = OpTypeRuntimeArray " + element + "\n%Block = OpTypeStruct %array",
                 kFirstAt0 + "OpDecorate %array ArrayStride " + std::to_string(stride), path);
}

TEST(Buffers, KeepTheirBindingAndDescriptorType) {
  EXPECT_EQ(afterEdits(second("%float"), {{"Binding 1", "Binding 2"}}),
            "only the second version uses 'Data' at set 0, binding 2");
  EXPECT_THAT(afterEdits(second("%float"), {{"Set 0", "Set 3"}}), HasSubstr("set 3, binding 1"));
  EXPECT_EQ(afterEdits(second("%float"),
                       {{" StorageBuffer ", " Uniform "}, {"StorageBuffer\n", "Uniform\n"}}),
            "'Data' at set 0, binding 1 changes from a storage buffer to a uniform buffer");
}

TEST(Buffers, MayBeRedeclared) {
  EXPECT_EQ(afterEdits(second("%float"), {{"\"Data\"", "\"Other\""},
                                          {"Binding 1", "Binding 1 OpDecorate %data NonWritable"}}),
            "");
  EXPECT_EQ(changes(second("%uint"), second("%int")), "");
  std::string alone =
      reading("%Block = OpTypeStruct %float", "OpMemberDecorate %Block 0 Offset 4", "%u0");
  EXPECT_EQ(changes(second("%float"), alone), "");
  EXPECT_EQ(changes(alone, second("%float")), "");
}

TEST(Buffers, BufferBlockIsAStorageBuffer) {
  std::string old = edited(second("%float"), {{" StorageBuffer ", " Uniform "},
                                              {"StorageBuffer\n", "Uniform\n"},
                                              {"%Block Block", "%Block BufferBlock"},
                                              {"\"main\" %data", "\"main\""}});
  Result<Words> words = assemble(old, "test", universalEnvFor(spirvVersion(1, 3)));
  ASSERT_TRUE(words);
  auto found = compare(*words, validModule(second("%float")), "", Host::MayChange);
  ASSERT_TRUE(found);
  EXPECT_TRUE(found->empty());
}

TEST(Layouts, UsedMembersKeepOffsetAndType) {
  EXPECT_EQ(afterEdits(second("%float"), {{"Offset 4", "Offset 8"}}),
            "only the second version uses the member at byte 8 of 'Data' at set 0, binding 1");
  EXPECT_THAT(changes(second("%float"), second("%uint")), HasSubstr("from float32 to int32"));
  EXPECT_THAT(changes(second("%uint"), second("%ushort")), HasSubstr("from int32 to int16"));
}

TEST(Layouts, ArraysKeepTheirStrideButNotTheirElement) {
  std::string floats = array("%float", 4, "%u0 %i"), padded = array("%float", 16, "%u0 %i");
  EXPECT_THAT(changes(floats, padded), HasSubstr("lies in the second version's padding"));
  EXPECT_THAT(changes(padded, floats), HasSubstr("lies in the original's padding"));
  EXPECT_EQ(changes(floats, array("%vec4", 16, "%u0 %i %u1")), "");
  EXPECT_EQ(changes(array("%vec4", 16, "%u0 %i %u1"), floats), "");
  EXPECT_EQ(changes(array("%float", 4, "%u0 %u5"), floats), "");
}

TEST(Layouts, MatricesKeepMajornessAndStride) {
  std::string matrix = reading("%Block = OpTypeStruct %mat4", kFirstAt0 + R"(
    OpMemberDecorate %Block 0 ColMajor
    OpMemberDecorate %Block 0 MatrixStride 16)",
                               "%u0 %i %u0");
  EXPECT_THAT(afterEdits(matrix, {{"ColMajor", "RowMajor"}}), HasSubstr("ColMajor to RowMajor"));
  EXPECT_NE(afterEdits(matrix, {{"Stride 16", "Stride 32"}}), "");
  EXPECT_NE(afterUndoing(matrix, {{"Stride 16", "Stride 32"}}), "");
  EXPECT_EQ(changes(matrix, array("%vec4", 16, "%u0 %i %u0")), "");
}

TEST(PushConstants, MayNotGrow) {
  std::string pushed = edited(second("%float"), {{" StorageBuffer ", " PushConstant "},
                                                 {"StorageBuffer\n", "PushConstant\n"},
                                                 {"OpDecorate %data DescriptorSet 0", ""},
                                                 {"OpDecorate %data Binding 1", ""}});
  EXPECT_EQ(afterUndoing(pushed, {{"%data %u1", "%data %u0"}}),
            "only the second version uses the member at byte 4 of the push constants");
  EXPECT_EQ(afterEdits(pushed, {{"%out %f", "%out %one"}}), "");
}

const std::string kImages = Shader{.model = "Fragment",
                                   .decorations = R"(OpDecorate %index Location 0
    OpDecorate %index Flat
    OpDecorate %out Location 0
    OpDecorate %images DescriptorSet 0
    OpDecorate %images Binding 0
    OpDecorate %loaded NonUniform)",
                                   .globals = R"(%image = OpTypeImage %float 2D 0 0 0 2 Rgba8
    %array = OpTypeArray %image %u2
    %arrayPointer = OpTypePointer UniformConstant %array
    %pointer = OpTypePointer UniformConstant %image
    %uvec2 = OpTypeVector %uint 2
    %origin = OpConstantNull %uvec2
    %images = OpVariable %arrayPointer UniformConstant
    %index = OpVariable %inUint Input
    %out = OpVariable %outVec4 Output)",
                                   .body = R"(%i = OpLoad %uint %index
    %p = OpAccessChain %pointer %images %i
    %loaded = OpLoad %image %p
    %texel = OpImageRead %vec4 %loaded %origin
    OpStore %out %texel)"}
                                .text();

TEST(Images, KeepTypeFormatAndCount) {
  EXPECT_THAT(afterEdits(kImages, {{"Rgba8", "Rgba16f"}}), HasSubstr("the format Rgba16f"));
  EXPECT_EQ(afterEdits(kImages, {{"2D 0 0 0", "2D 2 0 0"}}), "");
  EXPECT_EQ(afterEdits(kImages, {{"%image %u2", "%image %u4"}}),
            "set 0, binding 0 grows from 2 descriptors to 4");
  EXPECT_EQ(afterUndoing(kImages, {{"%image %u2", "%image %u4"}}), "");
  std::string attachment =
      edited(kImages, {{"2D 0 0 0 2 Rgba8", "SubpassData 0 0 0 2 Unknown"},
                       {"Binding 0", "Binding 0 OpDecorate %images InputAttachmentIndex 1"}});
  EXPECT_THAT(afterEdits(attachment, {{"Index 1", "Index 2"}}), HasSubstr("to input attachment 2"));
}

TEST(Images, KeepNonUniformWhileTheIndexVaries) {
  Edits uniform = {{"OpDecorate %loaded NonUniform", ""}};
  EXPECT_EQ(afterEdits(kImages, uniform), "an access to set 0, binding 0 loses NonUniform");
  EXPECT_EQ(afterUndoing(kImages, uniform), "");
  Edits onPointer = {{"%loaded NonUniform", "%p NonUniform"}};
  EXPECT_THAT(afterEdits(kImages, onPointer), HasSubstr("loses NonUniform on its operand"));
  EXPECT_EQ(afterUndoing(kImages, onPointer), "");
  EXPECT_EQ(afterEdits(edited(kImages, {{"OpLoad %uint %index", "OpIAdd %uint %u0 %u1"}}), uniform),
            "");
}

TEST(Images, KeepCoherent) {
  Edits coherent = {{"Binding 0", "Binding 0 OpDecorate %images Coherent"}};
  EXPECT_EQ(afterUndoing(kImages, coherent), "weaker: a read of set 0, binding 0 loses Coherent");
  EXPECT_EQ(afterEdits(kImages, coherent), "");
}

TEST(Payloads, KeepTheirStructure) {
  std::string miss = Shader{.model = "MissKHR",
                            .globals = R"(%Payload = OpTypeStruct %float %uint
    %payloadPointer = OpTypePointer IncomingRayPayloadKHR %Payload
    %pointer = OpTypePointer IncomingRayPayloadKHR %float
    %payload = OpVariable %payloadPointer IncomingRayPayloadKHR)",
                            .body = "%p = OpAccessChain %pointer %payload %u0\nOpStore %p %one"}
                         .text();
  EXPECT_EQ(changes(miss, miss), "");
  EXPECT_THAT(afterEdits(miss, {{"%float %uint", "%float"}}),
              HasSubstr("from {float32, uint32} to {float32}"));
}

TEST(SpecConstants, KeepIdAndDefaultWhileUsed) {
  std::string used = Shader{.model = "Vertex",
                            .decorations = "OpDecorate %out Location 0 OpDecorate %scale SpecId 3",
                            .globals = R"(%scale = OpSpecConstant %float 2
    %out = OpVariable %outFloat Output)",
                            .body = "OpStore %out %scale"}
                         .text();
  EXPECT_EQ(afterEdits(used, {{"SpecId 3", "SpecId 4"}}),
            "the specialization constant with SpecId 3 is not in the second version\n"
            "only the second version uses the specialization constant with SpecId 4");
  EXPECT_THAT(afterEdits(used, {{"Constant %float 2", "Constant %float 3"}}),
              HasSubstr("from float32 2 to float32 3"));
  EXPECT_EQ(afterEdits(edited(used, {{"%out %scale", "%out %one"}}), {{"SpecId 3", "SpecId 4"}}),
            "");
}

TEST(SpecConstants, MayGoWithTheDeadArrayThatTheySize) {
  std::string dead = Shader{.model = "Vertex",
                            .decorations = "OpDecorate %out Location 0 OpDecorate %length SpecId 3",
                            .globals = R"(%length = OpSpecConstant %uint 4
    %first = OpConstant %uint 0
    %array = OpTypeArray %float %length
    %toArray = OpTypePointer Function %array
    %toElement = OpTypePointer Function %float
    %out = OpVariable %outFloat Output)",
                            .body = R"(%table = OpVariable %toArray Function
    %element = OpAccessChain %toElement %table %first
    OpStore %element %one
    %loaded = OpLoad %float %element
    OpStore %out %one)"}
                         .text();
  Edits freeze{{"OpDecorate %length SpecId 3", ""}, {"OpSpecConstant", "OpConstant"}};
  EXPECT_EQ(afterEdits(dead, freeze), "");
  EXPECT_EQ(afterEdits(edited(dead, {{"%out %one", "%out %loaded"}}), freeze),
            "the specialization constant with SpecId 3 is not in the second version");
}

} // namespace
} // namespace spvrt::interface
