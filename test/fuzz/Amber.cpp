// Mutated AmberScript. What is read must be a sound plan, and its expectations are evaluated.

#include "TextMutator.h"

#include "run/amber/Script.h"
#include "run/plan/Check.h"

#include <iostream>

using namespace spvrt;

SPVRT_FUZZ_MUTATOR {
  static fuzz::TextMutator mutator;
  return mutator(data, size, maxSize, seed);
}

SPVRT_FUZZ_TARGET {
  std::string text(fuzz::asText(data, size));
  std::ranges::replace(text, '/', '_');   // Keeps FILE within the folder of the script.
  constexpr uint64_t mostBytes = 2 << 20; // Larger buffers take longer and show nothing more.
  Result<amber::Script> script = amber::parse(text, SPVRT_SCRIPT_PATH, mostBytes);
  if (!script)
    return 0;
  if (Result<> sound = plan::check(script->plan); !sound) {
    std::cerr << "Assertion on the plan: " << sound.error().message << "\n";
    std::abort();
  }
  plan::Outcome outcome;
  for (const plan::Resource &resource : script->plan.resources)
    outcome.contents.push_back(resource.data.bytes());
  (void)plan::checkExpectations(script->plan, outcome);
  return 0;
}
