#include "spirv/repair/Repair.h"
#include "random/Program.h"
#include "spirv/repair/Reference.h"
#include "spvrt/Spirv.h"

#include <gtest/gtest.h>

#include <algorithm>

namespace spvrt {
namespace {

using random::Damage;

/// What is wrong with a repair, or nothing.
std::string findFault(const Words &damaged, const Repaired &repaired) {
  if (Result<> valid = validate(repaired.words, {}); !valid && !repaired.changes.empty())
    return valid.error().message;
  if (auto left = explainControlFlow(repaired.words, {})->violations; !left.empty())
    return left.front();
  constexpr size_t kMostBlocks = 300, kMostAddedForEach = 20;
  for (uint32_t invocation = 0; invocation < 8; ++invocation) {
    random::Trace expected = random::interpret(damaged, invocation, kMostBlocks);
    if (expected.isUndefined)
      return "the damaged program is undefined";
    random::Trace actual =
        random::interpret(repaired.words, invocation, kMostBlocks * kMostAddedForEach);
    if (!expected.hasReturned)
      actual.stores.resize(expected.stores.size());
    if (actual.isUndefined || actual.stores != expected.stores ||
        (expected.hasReturned && !actual.hasReturned))
      return "invocation " + std::to_string(invocation) + " computes something else";
  }
  return "";
}

class Repair : public testing::TestWithParam<Damage> {};

// SPVRT_RANDOM_PROGRAMS asks for a longer run.
TEST_P(Repair, GivesValidProgramsThatComputeTheSame) {
  const char *wanted = std::getenv("SPVRT_RANDOM_PROGRAMS");
  size_t count = wanted ? std::stoul(wanted) : 150, withNewBlocks = 0;
  for (uint32_t seed = 0, done = 0; done < count; ++seed) {
    std::string text = random::randomProgram(seed, GetParam());
    Result<Words> assembled = assemble(text, "damaged", {});
    ASSERT_TRUE(assembled) << assembled.error().message;
    const Words &damaged = *assembled;
    Result<Repaired> repaired = repairControlFlow(damaged, {"damaged", text});
    ASSERT_TRUE(repaired) << "seed " << seed << ": " << repaired.error().message << "\n" << text;
    ASSERT_EQ(findFault(damaged, *repaired), "") << "seed " << seed << "\n" << text;
    bool isValid = explainControlFlow(damaged, {"damaged", text})->violations.empty();
    ASSERT_EQ(repaired->words == damaged, isValid) << "seed " << seed;
    done += !isValid;
    withNewBlocks += std::ranges::any_of(repaired->changes, [](const std::string &change) {
      return change.find("repair: give") != std::string::npos;
    });
  }
  std::cout << count << " repaired, " << withNewBlocks << " of them with new blocks\n";
}

INSTANTIATE_TEST_SUITE_P(Repair, Repair,
                         testing::Values(Damage::AllMergesRemoved, Damage::SomeMergesRemoved,
                                         Damage::EdgesAdded, Damage::MergesMoved));

} // namespace
} // namespace spvrt
