#include "spvrt/Spirv.h"

#include "spirv/binary/Module.h"
#include "spirv/tools/ToolsCall.h"
#include "support/Text.h"

#include <algorithm>
#include <cstring>
#include <regex>

namespace spvrt {
namespace {

/// Each costs a validation.
constexpr size_t kMostViolations = 64;

std::optional<Violation> runValidator(WordSpan words, const ValidateOptions &options,
                                      bool friendlyNames) {
  spvtools::ValidatorOptions settings;
  settings.SetScalarBlockLayout(options.scalarBlockLayout);
  settings.SetRelaxBlockLayout(options.relaxedBlockLayout);
  settings.SetUniformBufferStandardLayout(options.uniformBufferStandardLayout);
  settings.SetWorkgroupScalarBlockLayout(options.workgroupScalarBlockLayout);
  settings.SetFriendlyNames(friendlyNames);
  spv_const_binary_t binary{words.data(), words.size()};
  ToolsCall call(options.env);
  if (spvValidateWithOptions(call.context.CContext(), settings, &binary, &call.diagnostic) ==
      SPV_SUCCESS)
    return std::nullopt;
  // spirv-val suggests its own options, which we do not have.
  static const std::regex kAdvice(R"( \(or use the --[\w-]+ command line flag\))");
  return Violation{std::regex_replace(call.message(), kAdvice, ""),
                   call.diagnostic ? call.diagnostic->position.index : 0};
}

ValidateOptions coreRulesFor(WordSpan words) {
  return {universalEnvFor(words.size() > 1 ? words[1] : 0)};
}

/// Its VUID, or else its message without ids and other numbers.
std::string ruleOf(const Violation &violation) {
  static const std::regex kVuid(R"(^\[VUID-[\w-]{1,200}\])"), kNumber(R"(\d{1,20})");
  std::string line(firstLine(violation.message));
  std::smatch vuid;
  return std::regex_search(line, vuid, kVuid) ? vuid.str() : std::regex_replace(line, kNumber, "");
}

/// Replaces an instruction that computes a number by OpUndef, or removes one that has no result and
/// puts its number first in `removed`. False for any other.
bool takeOut(Words &words, size_t number, std::vector<size_t> &removed) {
  using enum spv::Op;
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module || number - 1 >= module->instructions().size())
    return false;
  const binary::Instruction &instruction = module->instructions()[number - 1];
  auto start = words.begin() + (instruction.words.data() - words.data());
  auto end = start + std::ssize(instruction.words);
  if (instruction.result == 0) {
    removed.insert(removed.begin(), number);
  } else {
    const binary::Instruction *type = module->definition(instruction.type);
    constexpr std::array kNumbers{OpTypeBool, OpTypeInt, OpTypeFloat, OpTypeVector};
    if (!type || std::ranges::count(kNumbers, type->opcode()) == 0 ||
        instruction.opcode() == OpUndef)
      return false;
    *start = 3 << spv::WordCountShift | static_cast<uint32_t>(OpUndef);
    start += 3;
  }
  words.erase(start, end);
  return true;
}

/// spirv-val reports one violation, so the next is found by taking the instruction at fault out,
/// for as long as the core rules allow that. The module must obey those.
std::vector<Violation> findViolationsInTurn(WordSpan words, const ValidateOptions &options) {
  std::vector<Violation> found;
  std::vector<size_t> removed;
  Words rest(words.begin(), words.end());
  while (found.size() < kMostViolations) {
    std::optional<Violation> next = runValidator(rest, options, false);
    if (!next)
      break;
    bool isNewRule = found.empty() || ruleOf(found.back()) != ruleOf(*next);
    if (!found.empty() && isNewRule && runValidator(rest, coreRulesFor(words), false))
      break;
    size_t number = next->instruction;
    for (size_t earlier : removed)
      next->instruction += next->instruction >= earlier;
    found.push_back(std::move(*next));
    if (!takeOut(rest, number, removed))
      break;
  }
  return found;
}

/// The extensions that SPIR-V 1.5 and 1.6 took in.
constexpr std::array<std::string_view, 9> kPromoted{
    "SPV_EXT_demote_to_helper_invocation", "SPV_EXT_descriptor_indexing",
    "SPV_EXT_shader_viewport_index_layer", "SPV_KHR_8bit_storage",
    "SPV_KHR_integer_dot_product",         "SPV_KHR_non_semantic_info",
    "SPV_KHR_physical_storage_buffer",     "SPV_KHR_terminate_invocation",
    "SPV_KHR_vulkan_memory_model"};

/// The module as SPIR-V 1.4 with those extensions, if it is newer and obeys the core rules that
/// way.
std::optional<Words> asVersion14(WordSpan words) {
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module || words[1] <= spirvVersion(1, 4))
    return std::nullopt;
  auto rest = std::ranges::find_if(module->instructions(), [](const binary::Instruction &each) {
    return each.opcode() != spv::Op::OpCapability;
  });
  WordSpan start = words.first(rest->words.data() - module->allWords().data());
  Words older(start.begin(), start.end());
  older[1] = spirvVersion(1, 4);
  for (std::string_view name : kPromoted) {
    Words extension(2 + name.size() / sizeof(uint32_t));
    extension[0] =
        extension.size() << spv::WordCountShift | static_cast<uint32_t>(spv::Op::OpExtension);
    std::memcpy(&extension[1], name.data(), name.size());
    older.insert(older.end(), extension.begin(), extension.end());
  }
  older.insert(older.end(), words.begin() + std::ssize(start), words.end());
  if (runValidator(older, coreRulesFor(older), false))
    return std::nullopt;
  return older;
}

/// The most common fault, an explicit layout on a local or private variable, cannot be taken out.
/// But SPIR-V 1.4 allows it, and so shows what it hides.
std::vector<Violation> findViolations(WordSpan words, const ValidateOptions &options) {
  constexpr std::string_view kExplicitLayout = "[VUID-StandaloneSpirv-None-10684]";
  std::vector<Violation> found = findViolationsInTurn(words, options);
  if (found.empty() || ruleOf(found.back()) != kExplicitLayout)
    return found;
  if (std::optional<Words> older = asVersion14(words))
    for (Violation &violation : findViolationsInTurn(*older, options)) {
      violation.instruction -= violation.instruction > kPromoted.size() ? kPromoted.size() : 0;
      found.push_back(std::move(violation));
    }
  return found;
}

} // namespace

std::optional<Violation> findViolation(WordSpan words, const ValidateOptions &options) {
  // Friendly names cost a pass over the module, so they are only made for a message.
  if (!runValidator(words, options, false))
    return std::nullopt;
  if (options.waivedRules.empty())
    return runValidator(words, options, true);
  if (std::optional<Violation> violation = findViolation(words, coreRulesFor(words)))
    return violation;
  for (Violation &violation : findViolations(words, options))
    if (std::ranges::count(options.waivedRules, ruleOf(violation)) == 0)
      return std::move(violation);
  return std::nullopt;
}

std::optional<std::vector<std::string>> findBrokenRules(WordSpan words,
                                                        const ValidateOptions &options) {
  if (runValidator(words, coreRulesFor(words), false))
    return std::nullopt;
  std::vector<std::string> rules;
  for (const Violation &violation : findViolations(words, options))
    if (std::string rule = ruleOf(violation); std::ranges::count(rules, rule) == 0)
      rules.push_back(std::move(rule));
  return rules;
}

Result<> validate(WordSpan words, const ValidateOptions &options) {
  if (std::optional<Violation> violation = findViolation(words, options))
    return Error{ErrorKind::InvalidInput,
                 "invalid for " + std::string(options.env.name) + ": " + violation->message};
  return {};
}

std::vector<TargetEnv> candidateEnvs(WordSpan words) {
  constexpr uint32_t kOpCapability = 2 << 16 | 17;
  constexpr uint32_t kLinkage = 5;
  constexpr uint32_t kKernel = 6;
  uint32_t version = words.size() > 1 ? words[1] : 0;
  std::vector<TargetEnv> envs = vulkanEnvsFor(version);
  for (size_t i = 5; i + 1 < words.size() && words[i] == kOpCapability; i += 2)
    if (words[i + 1] == kLinkage || words[i + 1] == kKernel)
      envs.clear();
  return envs.empty() ? std::vector{universalEnvFor(version)} : envs;
}

} // namespace spvrt
