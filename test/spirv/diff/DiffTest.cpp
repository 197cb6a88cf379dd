#include "spvrt/Spirv.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace spvrt {
namespace {

using testing::HasSubstr;

const std::string kShader = R"(OpCapability Shader
OpCapability PhysicalStorageBufferAddresses
OpExtension "SPV_KHR_non_semantic_info"
%notes = OpExtInstImport "NonSemantic.Notes"
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpEntryPoint GLCompute %main "main" %first %second
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%other = OpString "b.comp"
OpSource GLSL 450 %file "void main"
OpName %main "main"
OpName %sum "sum"
OpName %A "A"
OpName %body "body"
OpDecorate %sum NoContraction
OpMemberDecorate %Node 0 Offset 0
OpTypeForwardPointer %next PhysicalStorageBuffer
%void = OpTypeVoid
%fn = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%Node = OpTypeStruct %next
%next = OpTypePointer PhysicalStorageBuffer %Node
%A = OpTypeStruct %float
%B = OpTypeStruct %float
%ptrA = OpTypePointer Private %A
%ptrB = OpTypePointer Private %B
%zero = OpConstant %float 0
%one = OpConstant %float 1
%undef = OpUndef %float
%first = OpVariable %ptrA Private
%second = OpVariable %ptrA Private
%third = OpVariable %ptrB Private
%note = OpExtInst %void %notes 1 %main %one
%main = OpFunction %void None %fn
%entry = OpLabel
%loaded = OpLoad %A %first
OpStore %second %loaded
OpBranch %head
%head = OpLabel
%x = OpPhi %float %zero %entry %sum %body
%y = OpPhi %float %undef %entry %x %body
%more = OpFOrdLessThan %bool %x %one
OpLoopMerge %done %body Unroll
OpBranchConditional %more %body %done
%body = OpLabel
OpLine %file 7 2
%sum = OpFAdd %float %x %one
%half = OpFMul %float %x %x
OpBranch %head
%done = OpLabel
OpReturn
OpFunctionEnd
)";

using Edits = std::vector<std::pair<std::string, std::string>>;

std::string edited(const Edits &edits, std::string text = kShader) {
  for (const auto &[from, to] : edits) {
    size_t at = text.find(from);
    if (at == std::string::npos)
      ADD_FAILURE() << "no " << from;
    else
      text.replace(at, from.size(), to);
  }
  return text;
}

Words assembled(const std::string &text) {
  Result<Words> words = assemble(text, "test", *parseTargetEnv("vulkan1.2"));
  EXPECT_TRUE(words) << words.error().message;
  return words ? *words : Words();
}

/// The report, which must be empty in both directions or in neither.
std::string differences(const std::string &left, const std::string &right) {
  auto forward = diff(assembled(left), assembled(right));
  auto backward = diff(assembled(right), assembled(left));
  if (!forward || !backward) {
    ADD_FAILURE() << (forward ? backward : forward).error().message;
    return "error";
  }
  EXPECT_EQ(forward->empty(), backward->empty());
  return toString(*forward);
}

TEST(Diff, AcceptsWhatMayDiffer) {
  const std::string done = "%done = OpLabel\nOpReturn\n";
  const std::vector<Edits> cases = {
      {},
      {{"OpCapability Shader\n", ""}, {"OpExtension", "OpCapability Shader\nOpExtension"}},
      {{done, ""}, {"%body = OpLabel", done + "%body = OpLabel"}},
      {{"%zero %entry %sum %body", "%sum %body %zero %entry"}},
      {{"%zero =", "%int = OpTypeInt 32 1\n%nine = OpConstant %int 9\n%zero ="}},
      {{"%zero =", "%again = OpConstant %float 1\n%zero ="},
       {"%float %x %one", "%float %x %again"}},
      {{"%zero =", "%unused = OpUndef %bool\n%zero ="}},
      {{done, done + "%dead = OpLabel\n%d = OpFNegate %float %one\nOpBranch %head\n"},
       {"%sum %body", "%sum %body %d %dead"},
       {"%x %body", "%x %body %d %dead"},
       {"OpName %A", "OpName %d \"d\"\nOpName %A"}},
      {{"%half =", "OpLine %file 7 2\n%half ="}},
      {{"%done = OpLabel", "%done = OpLabel\nOpNoLine"}},
      {{"\"void main\"", "\"void m\"\nOpSourceContinued \"ain\""}},
  };
  for (const Edits &edits : cases)
    EXPECT_EQ(differences(kShader, edited(edits)), "") << edited(edits);
}

TEST(Diff, CatchesEachKindOfChange) {
  const std::vector<std::pair<Edits, std::string>> cases = {
      {{{"FAdd %float %x %one", "FAdd %float %one %x"}}, "function %main, block %body: operands"},
      {{{"FAdd", "FSub"}}, "OpFSub"},
      {{{"%float 1\n", "%float 0x1.000002p+0\n"}}, "1.00000012"},
      {{{"OpConstant %float 0", "OpConstantNull %float"}}, "OpConstantNull"},
      {{{"OpConstant %float 0", "OpConstant %float -0.0"}}, "OpConstant %float -0"},
      {{{"%undef %entry", "%zero %entry"}}, "OpUndef"},
      {{{"OpDecorate %sum NoContraction\n", ""}}, "- OpDecorate %sum NoContraction"},
      {{{"%sum NoContraction", "%half NoContraction"}}, "NoContraction"},
      {{{"Offset 0", "Offset 8"}}, "Offset 8"},
      {{{"LocalSize 1 1 1", "LocalSize 1 2 1"}}, "LocalSize 1 2 1"},
      {{{"%more %body %done", "%more %done %body"}}, "OpBranchConditional"},
      {{{"%more %body %done", "%more %body %done 1 2"}}, "OpBranchConditional"},
      {{{"Unroll", "None"}}, "Unroll"},
      {{{"\"sum\"", "\"total\""}}, "total"},
      {{{"OpName %A", "OpName %B"}}, "OpName"},
      {{{"OpName %A \"A\"", "OpName %A \"A\"\nOpName %A \"A\""}}, "only in the second"},
      {{{"%file 7 2", "%file 7 3"}}, "(at a.comp:7:3)"},
      {{{"%file 7 2", "%other 7 2"}}, "(at b.comp:7:2)"},
      {{{"%half =", "OpNoLine\n%half ="}}, "(no line)"},
      {{{"%done = OpLabel", "%done = OpLabel\nOpLine %file 7 2"}}, "source lines differ"},
      {{{"void main", "void mail"}}, "void mail"},
      {{{"%notes 1 %main %one", "%notes 1 %main %zero"}}, "OpExtInst"},
      {{{"%note = OpExtInst %void %notes 1 %main %one\n", ""}}, "only in the first"},
      {{{"%half = OpFMul %float %x %x\n", ""}}, "OpFMul"},
      {{{"%half = OpFMul %float %x %x\n", ""}, {"%sum =", "%half = OpFMul %float %x %x\n%sum ="}},
       "OpFMul"},
      {{{"%zero %entry %sum %body", "%sum %entry %zero %body"}}, "OpPhi"},
      {{{"OpStore %second", "OpStore %first"}}, "OpStore"},
      {{{"%third = OpVariable %ptrB", "%third = OpVariable %ptrA"}}, "OpVariable"},
      {{{"%third = OpVariable %ptrB Private\n", ""}}, "OpVariable"},
      {{{"OpExtension", "OpCapability Int64\nOpExtension"}}, "+ OpCapability Int64"},
      {{{"%main \"main\" %first", "%main \"start\" %first"}}, "start"},
      {{{"%void None", "%void Inline"}}, "Inline"},
  };
  for (const auto &[edits, expected] : cases)
    EXPECT_THAT(differences(kShader, edited(edits)), HasSubstr(expected)) << edits[0].second;
}

TEST(Diff, KeepsAnUnreachableMergeBlock) {
  std::string endless = edited({{"OpBranchConditional %more %body %done", "OpBranch %body"}});
  EXPECT_THAT(differences(endless, edited({{"OpReturn", "OpUnreachable"}}, endless)),
              HasSubstr("OpUnreachable"));
}

TEST(Diff, ComparesTheVersionButNotTheGenerator) {
  Words words = assembled(kShader);
  Words other = words;
  other[2] ^= 1;
  EXPECT_TRUE(diff(words, other)->empty());
  other[1] = spirvVersion(1, 6);
  EXPECT_THAT(toString(*diff(words, other)), HasSubstr("+ ; Version: 1.6"));
}

TEST(Diff, RefusesWhatItCannotParse) {
  Words words = assembled(kShader);
  EXPECT_FALSE(diff(words, WordSpan(words).first(8)));
  EXPECT_FALSE(diff(words, assembled(edited({{"%x %x", "%x %nowhere"}}))));
}

/// Unused functions that look alike, and differ only in which of some equal variables they share.
std::string library(std::mt19937 &shape, std::mt19937 &order, int strayStores) {
  std::vector<std::string> variables, functions;
  for (int i = 0; i < 30; ++i) {
    std::string n = std::to_string(i);
    variables.push_back("%v" + n + " = OpVariable %ptr Private\n");
    std::string from = "%v" + std::to_string(shape() % 30);
    std::string to = "%v" + std::to_string(shape() % 30);
    std::string copy = "OpCopyMemory " + to + " " + from + "\n";
    functions.push_back("%f" + n + " = OpFunction %void None %fn\n%l" + n + " = OpLabel\n" + copy +
                        (i < strayStores ? copy : "") + "OpReturn\nOpFunctionEnd\n");
  }
  std::string text = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"
                     "%void = OpTypeVoid\n%fn = OpTypeFunction %void\n%int = OpTypeInt 32 1\n"
                     "%ptr = OpTypePointer Private %int\n";
  for (std::vector<std::string> *part : {&variables, &functions}) {
    std::ranges::shuffle(*part, order);
    for (const std::string &declaration : *part)
      text += declaration;
  }
  return text;
}

TEST(Diff, MatchesLookalikesByTheirUses) {
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 order(seed);
    auto make = [&](unsigned shapeSeed, int strayStores) {
      std::mt19937 shape(shapeSeed);
      return library(shape, order, strayStores);
    };
    EXPECT_EQ(differences(make(seed, 0), make(seed, 0)), "") << seed;
    EXPECT_NE(differences(make(seed, 0), make(seed, 1)), "") << seed;
    EXPECT_NE(differences(make(seed, 0), make(seed + 1000, 0)), "") << seed;
  }
}

TEST(Diff, FollowsLongChainsWithoutRecursion) {
  auto chain = [](const std::string &bottom) {
    std::string text = "OpDecorate %t5000 Block\n%t0 = " + bottom + "\n";
    for (int i = 1; i <= 5000; ++i)
      text += "%t" + std::to_string(i) + " = OpTypeStruct %t" + std::to_string(i - 1) + "\n";
    return text;
  };
  EXPECT_EQ(differences(chain("OpTypeBool"), chain("OpTypeBool")), "");
  EXPECT_NE(differences(chain("OpTypeBool"), chain("OpTypeFloat 32")), "");
}

} // namespace
} // namespace spvrt
