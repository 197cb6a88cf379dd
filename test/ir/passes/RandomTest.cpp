#include "random/Program.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace spvrt {
namespace {

/// What goes wrong with a program that is changed by `transform`, or nothing.
std::string fault(uint32_t seed, Result<std::string> (*transform)(const std::string &)) {
  Result<std::string> text = importModule(*assemble(random::randomProgram(seed), "random", {}));
  if (text)
    text = transform(*text);
  Result<Words> result = text ? exportModule(*text, "random.mlir") : text.error();
  Result<> valid = result ? validate(*result, {}) : result.error();
  return valid ? "" : valid.error().message;
}

/// SPVRT_RANDOM_PROGRAMS asks for a longer run.
uint32_t programCount(uint32_t usual) {
  const char *wanted = std::getenv("SPVRT_RANDOM_PROGRAMS");
  return wanted ? std::stoul(wanted) : usual;
}

TEST(RandomPrograms, StayValidThroughScf) {
  for (uint32_t seed = 0; seed < programCount(300); ++seed)
    EXPECT_EQ(fault(seed, [](const std::string &text) { return liftModule(text, "random.mlir"); }),
              "")
        << "seed " << seed;
}

TEST(RandomPrograms, StayValidThroughUpstreamsPasses) {
  auto optimize = [](const std::string &text) {
    return runPasses(text, "random.mlir", "canonicalize,cse,inline,sccp");
  };
  for (uint32_t seed = 100; seed < 100 + programCount(100); ++seed)
    EXPECT_EQ(fault(seed, optimize), "") << "seed " << seed;
}

TEST(RandomPrograms, StayValidThroughLoopPasses) {
  auto optimize = [](const std::string &text) {
    Result<std::string> raised = liftModule(text, "random.mlir", {.raise = true});
    return raised ? runPasses(*raised, "random.mlir",
                              "canonicalize,cse,loop-invariant-code-motion,spvx-unroll,inline,sccp")
                  : raised;
  };
  for (uint32_t seed = 0; seed < programCount(100); ++seed)
    EXPECT_EQ(fault(seed, optimize), "") << "seed " << seed;
}

TEST(Pipelines, SplitIntoSinglePasses) {
  EXPECT_EQ(splitPipeline("builtin.module( a{x=1,2 y='(,'}, spirv.module(b,spirv.func(c)),d)"),
            (std::vector<std::string>{"a{x=1,2 y='(,'}", "spirv.module(b)",
                                      "spirv.module(spirv.func(c))", "d"}));
}

} // namespace
} // namespace spvrt
