#include "Shader.h"

namespace spvrt::interface {
namespace {

using testing::HasSubstr;

const std::string kFragment = Shader{.model = "Fragment",
                                     .modes = "; modes",
                                     .decorations = R"(OpName %uv "uv"
    OpDecorate %uv Location 0
    OpDecorate %color Location 0
    ; decorations)",
                                     .globals = R"(%uv = OpVariable %inVec4 Input
    %color = OpVariable %outVec4 Output)",
                                     .body = R"(%value = OpLoad %vec4 %uv
    OpStore %color %value)"}
                                  .text();
const std::string kVertex = edited(kFragment, {{"EntryPoint Fragment", "EntryPoint Vertex"},
                                               {"OpExecutionMode %main OriginUpperLeft", ""}});

Edits mode(const std::string &text) { return {{"; modes", "OpExecutionMode %main " + text}}; }
Edits decorate(const std::string &text) {
  return {{"; decorations", "OpDecorate " + text + "\n; decorations"}};
}

/// Adds the variable %extra, and code after the store.
std::string withExtra(const std::string &text, const std::string &variable,
                      const std::string &decoration, const std::string &code) {
  return edited(text, {{"\"main\"", "\"main\" %extra"},
                       {"; decorations", "OpDecorate %extra " + decoration + "\n; decorations"},
                       {"%main = ", "%extra = OpVariable " + variable + "\n%main = "},
                       {"OpReturn", code + "\nOpReturn"}});
}

TEST(EntryPoints, PairByNameAndModel) {
  EXPECT_EQ(afterEdits(kFragment, {{"\"main\"", "\"other\""}}), "");
  EXPECT_EQ(changes(kFragment, kVertex), "the execution model changes from Fragment to Vertex");
  std::string two = edited(
      kVertex, {{"OpEntryPoint", "OpEntryPoint Vertex %main \"more\" %uv %color\nOpEntryPoint"}});
  EXPECT_EQ(changes(two, kVertex), "the second version lacks the Vertex entry point 'more'");
  EXPECT_EQ(changes(two, kVertex, "main"), "");
  EXPECT_EQ(changes(kVertex, two), "");
  EXPECT_EQ(changes(two, two, "none"), "error: the original has no entry point 'none'");
  EXPECT_FALSE(compare(Words{1, 2, 3}, validModule(kVertex), "", Host::MayChange));
}

TEST(Modes, AreComparedBothWays) {
  EXPECT_EQ(afterUndoing(kFragment, mode("EarlyFragmentTests")),
            "the shader loses the execution mode EarlyFragmentTests");
  EXPECT_EQ(afterEdits(kFragment, mode("EarlyFragmentTests")),
            "the shader gains the execution mode EarlyFragmentTests");
  EXPECT_EQ(afterEdits(Shader{.model = "TessellationEvaluation",
                              .modes = "OpExecutionMode %main VertexOrderCw"}
                           .text(),
                       {{"OrderCw", "OrderCcw"}}),
            "the execution mode changes from VertexOrderCw to VertexOrderCcw");
}

TEST(Modes, CountsMatterButNotDefaultsOrWorkgroupSizes) {
  std::string geometry = Shader{.model = "Geometry", .modes = R"(OpExecutionMode %main InputPoints
    OpExecutionMode %main OutputPoints
    OpExecutionMode %main OutputVertices 3
    ; modes)"}
                             .text();
  EXPECT_THAT(afterEdits(geometry, {{"Vertices 3", "Vertices 4"}}),
              HasSubstr("from OutputVertices 3 to OutputVertices 4"));
  EXPECT_EQ(afterEdits(geometry, mode("Invocations 1")), "");
  EXPECT_THAT(afterEdits(geometry, mode("Invocations 2")), HasSubstr("Invocations 2"));
  EXPECT_EQ(afterEdits(Shader{.modes = "OpExecutionMode %main LocalSize 8 1 1"}.text(),
                       {{"Size 8", "Size 16"}}),
            "");
}

TEST(Modes, MatterOnlyWithWhatTheyGovern) {
  EXPECT_EQ(afterUndoing(kFragment, mode("DepthReplacing")), "");
  std::string depth =
      withExtra(kFragment, "%outFloat Output", "BuiltIn FragDepth", "OpStore %extra %one");
  EXPECT_THAT(afterUndoing(depth, mode("DepthGreater")), HasSubstr("DepthGreater"));
  EXPECT_EQ(afterUndoing(kFragment, mode("DenormPreserve 64")), "");
  EXPECT_THAT(afterUndoing(kFragment, mode("DenormPreserve 32")), HasSubstr("DenormPreserve 32"));
}

TEST(Inputs, InterpolationMattersWhereItTakesEffect) {
  EXPECT_EQ(afterUndoing(kFragment, decorate("%uv Centroid")),
            "the input 'uv' at location 0 loses Centroid");
  for (const std::string name : {"Flat", "NoPerspective", "Centroid", "Sample"}) {
    EXPECT_THAT(afterEdits(kFragment, decorate("%uv " + name)), HasSubstr("gains " + name));
    EXPECT_EQ(afterEdits(kVertex, decorate("%uv " + name)), "");
    EXPECT_EQ(afterEdits(kVertex, decorate("%color " + name)), "");
  }
  EXPECT_EQ(afterEdits(edited(kFragment, decorate("%uv Flat")), decorate("%uv Centroid")), "");
}

TEST(Inputs, MayGoButNotCome) {
  Edits unread = {{"%color %value", "%color %ones"}, {"%value = OpLoad %vec4 %uv", ""}};
  EXPECT_EQ(afterEdits(kFragment, unread), "");
  EXPECT_EQ(afterUndoing(kFragment, unread),
            "only the second version reads the input 'uv' at location 0");
  EXPECT_THAT(afterEdits(kFragment, {{"%uv Location 0", "%uv Location 1"}}),
              HasSubstr("reads the input 'uv' at location 1"));
}

TEST(Inputs, MayBeSplitDifferently) {
  std::string split = Shader{.model = "Fragment",
                             .decorations = R"(OpDecorate %a Location 0
    OpDecorate %b Location 0
    OpDecorate %b Component 2
    OpDecorate %color Location 0
    ; decorations)",
                             .globals = R"(%a = OpVariable %inVec2 Input
    %b = OpVariable %inVec2 Input
    %color = OpVariable %outVec4 Output)",
                             .body = R"(%x = OpLoad %vec2 %a
    %y = OpLoad %vec2 %b
    %value = OpCompositeConstruct %vec4 %x %y
    OpStore %color %value)"}
                          .text();
  EXPECT_EQ(changes(kFragment, split), "");
  EXPECT_EQ(changes(split, kFragment), "");
  EXPECT_THAT(changes(kFragment, edited(split, decorate("%b Flat"))), HasSubstr("gains Flat"));
}

TEST(Inputs, BuiltInsAreFreeUnlessTheyChangeTheShadingRate) {
  auto reading = [](const std::string &builtIn) {
    return withExtra(kFragment, "%inUint Input", "BuiltIn " + builtIn, R"(%n = OpLoad %uint %extra
      %f = OpConvertUToF %float %n
      %x = OpAccessChain %outFloat %color %u0
      OpStore %x %f)");
  };
  EXPECT_EQ(changes(kFragment, reading("FrontFacing")), "");
  EXPECT_THAT(changes(kFragment, reading("Layer")), HasSubstr("reads the built-in input Layer"));
  EXPECT_THAT(changes(kFragment, reading("SampleId")), HasSubstr("second version runs for each"));
  EXPECT_THAT(changes(reading("SampleId"), kFragment), HasSubstr("original runs for each sample"));
  EXPECT_EQ(afterEdits(reading("SampleId"), decorate("%extra Flat")), "");
}

TEST(Inputs, PerVertexArraysTakeOneLocation) {
  std::string patch = Shader{.model = "TessellationEvaluation",
                             .decorations = R"(OpDecorate %in Location 0
    OpDecorate %color Location 0
    ; decorations)",
                             .globals = R"(%array = OpTypeArray %vec4 %u3
    %inArray = OpTypePointer Input %array
    %in = OpVariable %inArray Input
    %color = OpVariable %outVec4 Output)",
                             .body = R"(%p = OpAccessChain %inVec4 %in %u0
    %value = OpLoad %vec4 %p
    OpStore %color %value)"}
                          .text();
  EXPECT_EQ(afterEdits(patch, {{"%in %u0", "%in %u2"}}), "");
  EXPECT_THAT(afterEdits(patch, decorate("%in Patch")), HasSubstr("gains Patch"));
}

TEST(Inputs, PassthroughNeedsNoRead) {
  std::string unread = edited(kVertex, {{"%value = OpLoad %vec4 %uv", ""}, {"%value", "%ones"}});
  EXPECT_EQ(afterUndoing(unread, decorate("%uv PassthroughNV")),
            "only the original passes on the input 'uv' at location 0");
}

TEST(Outputs, MustBeWrittenByBoth) {
  auto pointSize = [](const std::string &code) {
    return withExtra(kVertex, "%outFloat Output", "BuiltIn PointSize", code);
  };
  EXPECT_EQ(changes(pointSize("OpStore %extra %one"), kVertex),
            "only the original writes the built-in output PointSize");
  EXPECT_EQ(changes(kVertex, pointSize("OpStore %extra %one")),
            "only the second version writes the built-in output PointSize");
  EXPECT_EQ(changes(pointSize(""), kVertex), "");
  EXPECT_EQ(changes(pointSize("%undef = OpUndef %float\nOpStore %extra %undef"), kVertex), "");
  EXPECT_THAT(afterEdits(kFragment, decorate("%color Index 1")), HasSubstr("index 1"));
}

TEST(Outputs, KeepTheirTypeAndInvariance) {
  std::string floats = withExtra(kVertex, "%outFloat Output", "Location 1", "OpStore %extra %one");
  EXPECT_EQ(afterEdits(floats, {{"Output %float", "Output %uint"}, {"%extra %one", "%extra %u1"}}),
            "the output at location 1 changes from float32 to uint32");
  EXPECT_THAT(afterUndoing(kVertex, decorate("%color Invariant")), HasSubstr("loses Invariant"));
  EXPECT_EQ(afterEdits(kVertex, decorate("%color Invariant")), "");
}

TEST(Outputs, KeepTheirPlaceInTransformFeedback) {
  std::string buffered = edited(edited(kVertex, mode("Xfb")),
                                decorate("%color XfbBuffer 0\nOpDecorate %color XfbStride 32"));
  std::string captured = edited(buffered, decorate("%color Offset 0"));
  EXPECT_THAT(afterEdits(captured, {{"Offset 0", "Offset 16"}}), HasSubstr("gains Offset 16"));
  EXPECT_THAT(afterEdits(captured, {{"OpExecutionMode %main Xfb", ""}}), HasSubstr("mode Xfb"));
  EXPECT_THAT(afterEdits(captured, decorate("%color Stream 1")), HasSubstr("gains Stream 1"));
  EXPECT_EQ(afterEdits(captured, decorate("%color Stream 0")), "");
  EXPECT_EQ(afterEdits(buffered, {{"XfbStride 32", "XfbStride 16"}}), "");
}

const std::string kArithmetic =
    edited(kFragment, {{"OpStore %color %value", R"(%square = OpFMul %vec4 %value %value
    %sum = OpFAdd %vec4 %square %value
    %folded = OpFSub %vec4 %ones %ones
    %unused = OpFAdd %vec4 %value %value
    %all = OpFAdd %vec4 %sum %folded
    OpStore %color %all)"}});

TEST(Precision, NoContractionMustStay) {
  EXPECT_EQ(afterUndoing(kArithmetic, decorate("%square NoContraction")),
            "a multiplication on the way to output location 0 loses NoContraction");
  EXPECT_THAT(afterUndoing(edited(kArithmetic, decorate("%all NoContraction")),
                           decorate("%sum NoContraction")),
              HasSubstr("an addition on the way"));
  EXPECT_EQ(afterEdits(kArithmetic, decorate("%square NoContraction")), "");
  EXPECT_EQ(afterUndoing(kArithmetic, decorate("%folded NoContraction")), "");
  EXPECT_EQ(afterUndoing(kArithmetic, decorate("%unused NoContraction")), "");
}

TEST(Precision, IsComparedForEachOperation) {
  std::string mixed = edited(kArithmetic, decorate("%all RelaxedPrecision"));
  EXPECT_THAT(afterEdits(mixed, decorate("%square RelaxedPrecision")),
              HasSubstr("gains RelaxedPrecision"));
  EXPECT_THAT(changes(edited(kArithmetic, decorate("%all NoContraction")),
                      edited(kArithmetic, decorate("%sum NoContraction"))),
              HasSubstr("loses NoContraction"));
}

TEST(Precision, RelaxedPrecisionMustNotCome) {
  for (const std::string id : {"%sum", "%color"}) {
    EXPECT_THAT(afterEdits(kArithmetic, decorate(id + " RelaxedPrecision")),
                HasSubstr("gains RelaxedPrecision"));
    EXPECT_EQ(afterUndoing(kArithmetic, decorate(id + " RelaxedPrecision")), "");
  }
  EXPECT_EQ(afterEdits(kArithmetic, decorate("%unused RelaxedPrecision")), "");
}

} // namespace
} // namespace spvrt::interface
