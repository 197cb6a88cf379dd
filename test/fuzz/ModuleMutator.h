#pragma once

// For the targets whose inputs are SPIR-V binaries.

#include "Fuzz.h"

#include "spirv/binary/Module.h"
#include "spvrt/Spirv.h"

#include <cstdio>

namespace spvrt::fuzz {

/// Changes an operand, or changes, removes, copies or moves an instruction.
inline void mutate(Words &words, const binary::Module &module, Random &random) {
  std::span<const binary::Instruction> all = module.instructions();
  const binary::Instruction &victim = random.pick(all), &other = random.pick(all);
  auto placeOf = [&](const binary::Instruction &instruction) {
    return binary::kHeaderSize + (instruction.words.data() - all.front().words.data());
  };
  auto at = words.begin() + placeOf(victim);
  size_t size = victim.words.size();
  // An id of the same kind as `id`, so that labels stay labels, or else any.
  auto alike = [&](binary::Id id) {
    const binary::Instruction *old = module.definition(id);
    for (size_t tries = random.oneIn(2) ? 0 : 40; old && tries > 0; --tries)
      if (const binary::Instruction &found = random.pick(all); found.spec == old->spec)
        return found.result;
    return static_cast<binary::Id>(1 + random.below(module.bound() - 1));
  };
  switch (random.below(12)) {
  case 0:
    words.erase(at, at + size);
    break;
  case 1:
    words.erase(at, at + size);
    words.insert(words.begin() + placeOf(other) - (&other > &victim ? size : 0),
                 victim.words.begin(), victim.words.end());
    break;
  case 2:
    at = words.insert(words.begin() + placeOf(random.oneIn(2) ? victim : other),
                      victim.words.begin(), victim.words.end());
    if (victim.result)
      at[victim.type ? 2 : 1] = words[3]++;
    break;
  case 3:
    *at = size << 16 | (random.oneIn(2) ? other.words[0] & 0xFFFF : random.below(420));
    break;
  case 4:
    *at += 1 << 16;
    words.insert(at + size, random.oneIn(2) ? alike(0) : random.number());
    break;
  case 5:
    *at -= 1 << 16;
    words.erase(at + size - 1);
    break;
  case 6:
    if (victim.type) {
      at[1] = alike(victim.type);
      break;
    }
    [[fallthrough]];
  default:
    if (!victim.operands.empty()) {
      const binary::Operand &operand = random.pick(victim.operands);
      at[operand.offset] = operand.isId() ? alike(at[operand.offset]) : random.number();
    }
  }
}

inline size_t mutateModule(uint8_t *data, size_t size, size_t maxSize, unsigned seed) {
  Random random(seed);
  if (Result<Words> words = wordsFromBytes(asText(data, size)); words && !random.oneIn(8))
    if (auto module = binary::Module::parse(*words); module && !module->instructions().empty()) {
      Words mutant = *words;
      mutate(mutant, *module, random);
      return store(asBytes(mutant), data, maxSize);
    }
  return LLVMFuzzerMutate(data, size, maxSize);
}

inline ValidateOptions newestRules() { return {*parseTargetEnv("vulkan1.3"), true}; }

/// The input, if it is a module that the checks would go on with.
inline std::optional<Words> validModule(const uint8_t *data, size_t size) {
  Result<Words> words = wordsFromBytes(asText(data, size));
  if (!words || !binary::Module::parse(*words) || findViolation(*words, newestRules()))
    return std::nullopt;
  return std::move(*words);
}

/// Makes it a finding if `maker` has turned a valid module into an invalid one.
inline void expectValid(WordSpan words, const char *maker) {
  if (std::optional<Violation> violation = findViolation(words, newestRules())) {
    std::fprintf(stderr, "Assertion that %s keeps a module valid: %s\n", maker,
                 violation->message.c_str());
    std::abort();
  }
}

} // namespace spvrt::fuzz
