#pragma once

#include "spvrt/Spirv.h"

#include <spirv-tools/libspirv.hpp>

namespace spvrt {

/// One call into SPIRV-Tools' C interface, which unlike the C++ one gives the place of an error.
struct ToolsCall {
  explicit ToolsCall(const TargetEnv &env) : context(parse(env)) {}
  ToolsCall(const ToolsCall &) = delete;
  ToolsCall &operator=(const ToolsCall &) = delete;
  ~ToolsCall() { spvDiagnosticDestroy(diagnostic); }

  std::string message() const {
    std::string text = diagnostic ? diagnostic->error : "SPIRV-Tools gives no reason";
    return text.erase(text.find_last_not_of(" \n") + 1);
  }

  spvtools::Context context;
  spv_diagnostic diagnostic = nullptr;

private:
  static spv_target_env parse(const TargetEnv &env) {
    spv_target_env result = SPV_ENV_UNIVERSAL_1_0;
    spvParseTargetEnv(std::string(env.name).c_str(), &result);
    return result;
  }
};

} // namespace spvrt
