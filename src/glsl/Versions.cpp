#include "glsl/Versions.h"

#include "spirv/binary/Grammar.h"

#include <glslang/Public/ShaderLang.h>
#include <spirv-tools/libspirv.h>
#include <spirv_cross_c.h>

namespace spvrt {

std::string khronosVersions() {
  auto dotted = [](int major, int minor, int patch) {
    return std::to_string(major) + "." + std::to_string(minor) + "." + std::to_string(patch);
  };
  glslang::Version glslang = glslang::GetVersion();
  // SPIRV-Cross numbers only its C interface.
  return "SPIR-V grammar " + std::string(binary::grammarVersion()) + "\nSPIRV-Tools " +
         spvSoftwareVersionString() + "\nglslang " +
         dotted(glslang.major, glslang.minor, glslang.patch) + "\nSPIRV-Cross C API " +
         dotted(SPVC_C_API_VERSION_MAJOR, SPVC_C_API_VERSION_MINOR, SPVC_C_API_VERSION_PATCH);
}

} // namespace spvrt
