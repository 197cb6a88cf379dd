#include "random/Program.h"
#include "spvrt/Spirv.h"
#include "spvrt/Translate.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace spvrt {
namespace {

/// What goes wrong with a program, or nothing.
std::string fault(uint32_t seed) {
  Result<Words> original = assemble(random::randomProgram(seed), "random", {});
  if (!original)
    return "the generator: " + original.error().message;
  if (Result<> valid = validate(*original, {}); !valid)
    return "the generator: " + valid.error().message;
  Result<std::string> text = importModule(*original);
  if (!text)
    return text.error().message;
  Result<Words> result = exportModule(*text, "random.mlir");
  if (!result)
    return result.error().message;
  if (Result<> valid = validate(*result, {}); !valid)
    return valid.error().message;
  Result<std::vector<Difference>> differences = diff(*original, *result, 2);
  return differences ? toString(*differences) : differences.error().message;
}

// SPVRT_RANDOM_PROGRAMS asks for a longer run. `random-programs SEED 1 .` writes a failing program.
TEST(RandomPrograms, ComeBackAsTheSameProgram) {
  const char *wanted = std::getenv("SPVRT_RANDOM_PROGRAMS");
  uint32_t count = wanted ? std::stoul(wanted) : 500;
  for (uint32_t seed = 0; seed < count; ++seed)
    EXPECT_EQ(fault(seed), "") << "seed " << seed;
}

} // namespace
} // namespace spvrt
