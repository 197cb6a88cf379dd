#include "spirv/tools/Optimize.h"

#include <spirv-tools/optimizer.hpp>

namespace spvrt {

Result<Words> optimize(WordSpan words, std::vector<std::string> flags,
                       const ValidateOptions &rules) {
  spv_target_env env = SPV_ENV_UNIVERSAL_1_0;
  spvParseTargetEnv(std::string(rules.env.name).c_str(), &env);
  spvtools::Optimizer optimizer(env);
  std::string complaint;
  optimizer.SetMessageConsumer([&](spv_message_level_t, const char *, const spv_position_t &,
                                   const char *message) { complaint = message; });
  for (std::string &flag : flags)
    if (!flag.starts_with('-'))
      flag.insert(0, "--");
  spvtools::OptimizerOptions options;
  options.set_run_validator(false); // It would not know the rules.
  Words result;
  if (!optimizer.RegisterPassesFromFlags(flags) ||
      !optimizer.Run(words.data(), words.size(), &result, options))
    return Error{ErrorKind::InvalidInput, "spirv-opt failed: " + complaint};
  SPVRT_TRY(validate(result, rules));
  return result;
}

} // namespace spvrt
