#include "check/capture/Use.h"

#include "model/view/Scalar.h"
#include "spirv/binary/Module.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cctype>

namespace spvrt::capture {
namespace {

using enum spv::Op;
using model::Scalar;

constexpr size_t kLongestName = 48;

/// Nothing for a type that no specialization constant can have. The module need not be valid.
std::optional<std::string> spell(const binary::Instruction &type, uint64_t bits) {
  if (type.opcode() == OpTypeBool)
    return bits != 0 ? "true" : "false";
  if ((type.opcode() != OpTypeInt && type.opcode() != OpTypeFloat) || type.operand(0) < 8 ||
      type.operand(0) > 64)
    return std::nullopt;
  Scalar scalar{type.opcode() == OpTypeFloat ? Scalar::Kind::Float
                : type.operand(1) != 0       ? Scalar::Kind::Signed
                                             : Scalar::Kind::Unsigned,
                static_cast<uint8_t>(type.operand(0))};
  if (scalar.isFloat() && scalar.bits != 16 && scalar.bits != 32 && scalar.bits != 64)
    return std::nullopt;
  return scalar.toText(bits & scalar.mask());
}

} // namespace

std::string Settings::name() const {
  std::string text = entryPoint == "main" ? "" : entryPoint;
  for (const auto &[id, value] : constants)
    text += formatted("{}{}={}", text.empty() ? "" : ",", id, value);
  if (subgroupSize != 0)
    text += formatted("{}subgroup={}", text.empty() ? "" : ",", subgroupSize);
  auto isPlain = [](unsigned char c) { return std::isgraph(c) && c != '/'; };
  return text.size() <= kLongestName && std::ranges::all_of(text, isPlain) ? text : digestOf(text);
}

Settings settingsOf(const Use &use, WordSpan words) {
  Settings settings{use.entryPoint, {}, use.subgroupSize};
  Result<binary::Module> module = binary::Module::parse(words);
  if (!module)
    return settings;
  for (const binary::Instruction &each : module->instructions()) {
    if (each.opcode() != OpDecorate || spv::Decoration(each.operand(1)) != spv::Decoration::SpecId)
      continue;
    auto given = use.constants.find(each.operand(2));
    const binary::Instruction *type = module->definition(module->definition(each.operand(0))->type);
    if (given != use.constants.end() && type)
      if (std::optional<std::string> text = spell(*type, given->second))
        settings.constants.try_emplace(given->first, std::move(*text));
  }
  return settings;
}

} // namespace spvrt::capture
