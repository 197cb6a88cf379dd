#include "spvrt/Spirv.h"

#include "spirv/tools/ToolsCall.h"

namespace spvrt {

std::optional<Violation> findViolation(WordSpan words, const ValidateOptions &options) {
  spvtools::ValidatorOptions settings;
  settings.SetScalarBlockLayout(options.scalarBlockLayout);
  spv_const_binary_t binary{words.data(), words.size()};
  // Friendly names cost a pass over the module, so they are only made for a message.
  for (bool friendlyNames : {false, true}) {
    ToolsCall call(options.env);
    settings.SetFriendlyNames(friendlyNames);
    if (spvValidateWithOptions(call.context.CContext(), settings, &binary, &call.diagnostic) ==
        SPV_SUCCESS)
      break;
    if (friendlyNames)
      return Violation{call.message(), call.diagnostic ? call.diagnostic->position.index : 0};
  }
  return std::nullopt;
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
