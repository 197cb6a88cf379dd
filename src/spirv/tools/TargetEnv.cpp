#include "spvrt/Spirv.h"

#include "support/Text.h"

#include <spirv-tools/libspirv.h>

namespace spvrt {
namespace {

/// Those that the installed SPIRV-Tools knows.
const std::vector<TargetEnv> &knownEnvs() {
  static const std::vector<TargetEnv> envs = [] {
    auto v = [](uint32_t minor) { return spirvVersion(1, minor); };
    std::vector<TargetEnv> all = {
        {"vulkan1.0", v(0), 0},  {"vulkan1.1", v(3), 1},  {"vulkan1.1spv1.4", v(4), 1},
        {"vulkan1.2", v(5), 2},  {"vulkan1.3", v(6), 3},  {"vulkan1.4", v(6), 4},
        {"spv1.0", v(0), -1},    {"spv1.1", v(1), -1},    {"spv1.2", v(2), -1},
        {"spv1.3", v(3), -1},    {"spv1.4", v(4), -1},    {"spv1.5", v(5), -1},
        {"spv1.6", v(6), -1},    {"opengl4.5", v(0), -1}, {"opencl1.2", v(0), -1},
        {"opencl2.0", v(0), -1}, {"opencl2.1", v(0), -1}, {"opencl2.2", v(2), -1}};
    std::erase_if(all, [](const TargetEnv &env) {
      spv_target_env ignored{};
      return !spvParseTargetEnv(std::string(env.name).c_str(), &ignored);
    });
    return all;
  }();
  return envs;
}

} // namespace

Result<TargetEnv> parseTargetEnv(std::string_view name) {
  std::string known;
  for (const TargetEnv &env : knownEnvs()) {
    if (env.name == toLower(name))
      return env;
    known += (known.empty() ? "" : ", ") + std::string(env.name);
  }
  return Error{ErrorKind::Usage,
               "unknown target environment '" + std::string(name) + "'; use one of " + known};
}

std::vector<TargetEnv> vulkanEnvsFor(uint32_t version) {
  std::vector<TargetEnv> result;
  for (const TargetEnv &env : knownEnvs())
    if (env.isVulkan() && env.spirv >= version &&
        (result.empty() || result.back().vulkanMinor != env.vulkanMinor))
      result.push_back(env);
  return result;
}

TargetEnv universalEnvFor(uint32_t version) {
  TargetEnv result;
  for (const TargetEnv &env : knownEnvs()) {
    if (!env.name.starts_with("spv"))
      continue;
    result = env;
    if (env.spirv >= version)
      break;
  }
  return result;
}

} // namespace spvrt
