// Whole shaders: what is proved, what must not be, and what a proof says.

#include "prove/solve/Z3.h"
#include "spvrt/Glsl.h"
#include "spvrt/Spirv.h"
#include "support/Files.h"

#include <gmock/gmock.h>

#include <filesystem>

namespace spvrt::prove {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

Words compile(const std::string &source, ShaderStage stage = ShaderStage::Compute) {
  Result<Words> words =
      compileGlsl(source, "test", {.stage = stage, .env = *parseTargetEnv("vulkan1.1")});
  EXPECT_TRUE(words) << words.error().message;
  return words ? *words : Words();
}

Words kernel(const std::string &body, const std::string &declarations = "") {
  return compile(R"(#version 450
    #extension GL_KHR_shader_subgroup_arithmetic : require
    layout(local_size_x = 8) in;
    layout(binding = 0) buffer A { int a[]; };
    layout(binding = 1) buffer B { int b[]; };
    layout(binding = 2) buffer F { float f[]; };
    layout(push_constant) uniform P { int n, m; float x, y; };
    layout(constant_id = 3) const int K = 2;
    shared int s[8], t[8];
    )" + declarations +
                 "\nvoid main() { int i = int(gl_LocalInvocationID.x);\n" + body + "}");
}

Proof proveWords(WordSpan original, WordSpan second) {
  Result<Proof> proof = prove(original, second, {.makeSolver = makeZ3Solver});
  EXPECT_TRUE(proof);
  return proof ? *proof : Proof();
}

Proof between(const std::string &original, const std::string &second,
              const std::string &declarations = "") {
  return proveWords(kernel(original, declarations), kernel(second, declarations));
}

/// An original, a version that refines it, and one that only nearly does.
struct Case {
  const char *name, *original, *same, *bug, *declarations = "";
};

const Case kCases[] = {
    {"Polynomials", "a[i] = (n + 1) * (m - 2);", "a[i] = n * m - (n << 1) + m - 2;",
     "a[i] = n * m - (n << 1) + m + 2;"},
    {"EarlyReturn", "if (n > 0) { if (m > 0) a[i] = 1; }", "if (n <= 0 || m < 1) return; a[i] = 1;",
     "if (n <= 0 || m < 0) return; a[i] = 1;"},
    {"Switch", "switch (n) { case 1: a[i] = 4; break; case 2: a[i] = 5; }",
     "if (n == 2) a[i] = 5; else if (n == 1) a[i] = 4;",
     "if (n == 1) a[i] = 5; else if (n == 2) a[i] = 4;"},
    {"Calls", "a[i] = twice(n) + twice(m);", "a[i] = 2 * (n + m);", "a[i] = twice(n) + twice(n);",
     "int twice(int v) { if (v == 0) return 0; return v + v; }"},
    {"RunningIndex", "for (int k = 0; k < n; ++k) a[i] += b[3 * k];",
     "for (int k = 0, at = 0; k < n; ++k, at += 3) a[i] += b[at];",
     "for (int k = 0, at = 0; k < n; ++k, at += 4) a[i] += b[at];"},
    {"CarriedValues",
     "int p = 1, q = 1; for (int k = 0; k < n; ++k) { int r = p + q; p = q; q = r; } a[i] = p;",
     "int q = 1, p = 1, k = 0; while (true) { if (k++ >= n) break; q += p; p = q - p; } a[i] = p;",
     "int p = 1, q = 1; for (int k = 0; k < n; ++k) { int r = p + q; p = q; q = r; } a[i] = q;"},
    {"Unrolling", "for (int k = 0; k < 3; ++k) f[i] = f[i] * x + y;",
     "f[i] = ((f[i] * x + y) * x + y) * x + y;", "f[i] = (f[i] * x + y) * x + y;"},
    {"RaisedBound", "for (int k = i; k < n; k += 8) a[k] = k;",
     "for (int k = i; k < max(n, i); k += 8) a[k] = k;",
     "for (int k = i; k < max(n, i + 1); k += 8) a[k] = k;"},
    {"TripsOfAnInnerLoop",
     "for (int p = 0; p < n; ++p) for (int q = 0; q < m; ++q) a[i] ^= b[p * m + q];",
     "for (int p = 0, at = 0; p < n; ++p) for (int q = 0; q < m; ++q) a[i] ^= b[at++];",
     "for (int p = 0, at = 0; p < n; ++p, ++at) for (int q = 0; q < m; ++q) a[i] ^= b[at++];"},
    {"StepFromAnInnerLoop", "int v = 0; do { while (b[v] > 0) ++v; ++v; } while (v < n); a[i] = v;",
     "int v = 0; for (;;) { for (; b[v] >= 1; v++) {} if (++v >= n) break; } a[i] = v;",
     "int v = 0; do { while (b[v] > 1) ++v; ++v; } while (v < n); a[i] = v;"},
    {"BoundsThatAreExtremes", "for (int k = max(i, 2); k < min(n, m); ++k) a[k] = k;",
     "for (int k = max(2, i); k < max(min(m, n), max(i, 2)); ++k) a[k] = k;",
     "for (int k = max(i, 2); k < max(n, m); ++k) a[k] = k;"},
    {"Halving", "for (uint w = 4; w > 0; w >>= 1) { barrier(); a[i] += b[w]; }",
     "for (uint k = 0; k < 3; ++k) { barrier(); a[i] += b[4u >> k]; }",
     "for (uint k = 0; k < 2; ++k) { barrier(); a[i] += b[4u >> k]; }"},
    {"SharedMemory", "s[i] = n; barrier(); a[i] = s[7 - i];",
     "t[i] = n; memoryBarrierShared(); barrier(); a[i] = t[7 - i];",
     "t[i] = n; barrier(); a[i] = s[7 - i];"},
    {"LocalArrays", "int l[3] = int[](1, 2, 3); l[n] = m; a[i] = l[1];", "a[i] = n == 1 ? m : 2;",
     "a[i] = n == 2 ? m : 2;"},
    {"ReadOnlyMemory", "barrier(); a[i] = r[i];", "int v = r[i]; barrier(); a[i] = v;",
     "int v = b[i]; barrier(); a[i] = v;", "layout(binding = 3) readonly buffer R { int r[]; };"},
    {"Atomics", "a[i] = atomicAdd(b[0], n + n);", "a[i] = atomicAdd(b[0], 2 * n);",
     "a[i] = b[0]; atomicAdd(b[0], 2 * n);"},
    {"Subgroups", "if (n > i) a[i] = subgroupAdd(m);", "if (i >= n) return; a[i] = subgroupAdd(m);",
     "int v = subgroupAdd(m); if (n > i) a[i] = v;"},
    {"ExactFloats", "f[i] = (x - y) / -4.0;", "f[i] = -0.25 * (-y + x);", "f[i] = (y - x) / 4.0;"},
    {"UnwrittenValues", "int v; if (n > 0) v = m; a[i] = v;", "a[i] = m;",
     "int v; if (n > 1) v = m; a[i] = v;"},
    {"OutsideTheDomain", "f[i] = sqrt(x);", "f[i] = x < 0.0 ? 0.0 : sqrt(x);",
     "f[i] = x < 1.0 ? 0.0 : sqrt(x);"},
    {"BitTricks", "a[i] = n + m;", "a[i] = (n ^ m) + 2 * (n & m);",
     "a[i] = (n ^ m) + 2 * (n & m & 0x3FFFFFFF);"},
    {"AnySpecialization", "int l[K]; for (int k = 0; k < K; ++k) l[k] = b[k]; a[i] = l[n] * K;",
     "int l[K]; for (int k = 0; K > k; k++) l[k] = b[k]; a[i] = K * l[n];",
     "int l[K]; for (int k = 0; k < K; ++k) l[k] = b[k]; a[i] = l[n] * 2;"},
};

class Refactoring : public testing::TestWithParam<Case> {};

TEST_P(Refactoring, IsProvedAndItsFaultyTwinIsNot) {
  const Case &own = GetParam();
  Proof proof = between(own.original, own.same, own.declarations);
  EXPECT_TRUE(proof.isProved()) << proof.reason;
  EXPECT_TRUE(proof.fixedConstants.empty());
  EXPECT_EQ(between(own.original, own.bug, own.declarations).outcome, Proof::Outcome::Open);
}

INSTANTIATE_TEST_SUITE_P(, Refactoring, testing::ValuesIn(kCases),
                         [](const auto &info) { return info.param.name; });

TEST(Traps, NoneIsProved) {
  size_t count = 0;
  for (const auto &file :
       std::filesystem::recursive_directory_iterator(SPVRT_SOURCE_DIR "/test/prove/Inputs/traps")) {
    const std::filesystem::path &bug = file.path();
    if (!bug.filename().string().starts_with("bug-"))
      continue;
    auto load = [](const std::filesystem::path &path) {
      TargetEnv env = *parseTargetEnv("vulkan1.3");
      Result<Words> words = path.extension() == ".spvasm"
                                ? assemble(*readFile(path), path.string(), env)
                                : compileGlsl(*readFile(path), path.string(),
                                              {.stage = *stageOfPath(path), .env = env});
      EXPECT_TRUE(words) << words.error().message;
      return words ? *words : Words();
    };
    Words original = load(bug.parent_path() / "original" += bug.extension());
    EXPECT_EQ(proveWords(original, load(bug)).outcome, Proof::Outcome::Open) << bug;
    EXPECT_TRUE(proveWords(original, original).isProved()) << bug;
    ++count;
  }
  EXPECT_GE(count, 90U);
}

TEST(Proofs, ListWhatTheyAssume) {
  EXPECT_THAT(between("for (int k = 0; k < n; ++k) a[k] = b[k] / m;",
                      "for (int k = 0; n > k; ++k) a[k] = b[k] / m;")
                  .assumptions,
              ElementsAre(HasSubstr("races"), HasSubstr("overlap"), HasSubstr("in bounds"),
                          HasSubstr("divisions"), HasSubstr("loops end")));
  EXPECT_THAT(between("a[0] = n;", "a[0] = n;").assumptions, Not(Contains(HasSubstr("overlap"))));
  Proof filled = between("int v; a[i] = v;", "a[i] = 1;");
  EXPECT_TRUE(filled.isProved() && filled.reliesOnUndefined);
  EXPECT_FALSE(between("a[i] = 1;", "a[i] = 1;").reliesOnUndefined);
  auto fragment = [](const std::string &body) {
    return compile("#version 450\nlayout(location = 0) out float o;\nvoid main() {" + body + "}",
                   ShaderStage::Fragment);
  };
  EXPECT_TRUE(proveWords(fragment("float v; o = v;"), fragment("")).reliesOnUndefined);
  Words discarding = fragment("if (gl_FragCoord.x < 1.0) discard; o = 1.0;");
  EXPECT_FALSE(proveWords(discarding, discarding).reliesOnUndefined);
}

TEST(Proofs, SayWhenTheyHoldOnlyForSomeConstants) {
  Proof proof = between("for (int k = 0; k < K; ++k) a[i] += b[i];", "a[i] += b[i] * K;");
  ASSERT_TRUE(proof.isProved()) << proof.reason;
  EXPECT_THAT(proof.fixedConstants, ElementsAre(3));
  EXPECT_THAT(proof.assumptions, Contains(HasSubstr("SpecId 3")));
  EXPECT_FALSE(between("a[i] = n * K;", "a[i] = n * 2 + (K - 2);").isProved());
}

TEST(Proofs, SayWhenThereIsNoOutput) {
  Proof proof = between("int v = a[i]; s[i] = v;", "");
  EXPECT_TRUE(proof.isProved());
  EXPECT_FALSE(proof.hasOutput);
  EXPECT_TRUE(between("a[i] = 1;", "a[i] = 1;").hasOutput);
}

TEST(OpenPairs, NameTheOutputsAndTheInstructions) {
  Words original = kernel("a[i] = n; b[i] = (n & m) * 7 + 1;"),
        second = kernel("a[i] = n; b[i] = (n | m) * 7 + 1;");
  Proof proof = proveWords(original, second);
  EXPECT_THAT(proof.outputs, ElementsAre("'B' at set 0, binding 1"));
  auto opcodesOf = [](WordSpan words, const std::vector<uint32_t> &numbers) {
    model::Module module(words);
    std::vector<spv::Op> opcodes;
    opcodes.reserve(numbers.size());
    for (uint32_t number : numbers)
      opcodes.push_back(module.instructions()[number - 1].opcode());
    return opcodes;
  };
  EXPECT_THAT(opcodesOf(original, proof.parting[0]), ElementsAre(spv::Op::OpBitwiseAnd));
  EXPECT_THAT(opcodesOf(second, proof.parting[1]), ElementsAre(spv::Op::OpBitwiseOr));
  EXPECT_THAT(between("a[i] = n;", "int v = 7 / m; a[i] = n;").reason,
              HasSubstr("may divide by 0"));
}

TEST(Budgets, AreNamed) {
  std::string functions = "int f0(int v) { return v * 3 + 1; }\n";
  for (int level = 1; level <= 30; ++level)
    functions += "int f" + std::to_string(level) + "(int v) { return f" +
                 std::to_string(level - 1) + "(v) ^ f" + std::to_string(level - 1) + "(v + 1); }\n";
  Proof proof = between("a[i] = f30(n);", "a[i] = f30(m);", functions);
  EXPECT_EQ(proof.outcome, Proof::Outcome::GaveUp);
  EXPECT_THAT(proof.reason, HasSubstr("more than 4 million"));
}

TEST(Counterexamples, FindOneInputInBillions) {
  std::vector<Counterexample> found = findCounterexamples(
      kernel("a[i] = b[i] * 5;"), kernel("a[i] = b[i] * 5 == 0x12345677 ? 0 : b[i] * 5;"), {}, 60);
  ASSERT_EQ(found.size(), 1U);
  auto buffer = std::ranges::find(found[0].buffers, std::pair(0U, 1U),
                                  &Counterexample::Buffer::setAndBinding);
  ASSERT_NE(buffer, found[0].buffers.end());
  ASSERT_EQ(buffer->scalars.size(), 1U);
  EXPECT_EQ(uint32_t(buffer->scalars[0].bits * 5), 0x12345677U);
  EXPECT_TRUE(
      findCounterexamples(kernel("a[i] = n + m;"), kernel("a[i] = (n | m) + (n & m);"), {}, 60)
          .empty());
}

} // namespace
} // namespace spvrt::prove
