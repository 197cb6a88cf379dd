#include "support/Prefix.h"

#include "support/Process.h"

namespace spvrt {

std::filesystem::path dependencyPrefix() {
  std::filesystem::path carried =
      currentExecutable().parent_path().parent_path() / "libexec/spv-roundtrip";
  std::error_code ignored;
  return std::filesystem::is_directory(carried, ignored) ? carried : SPVRT_DEPS_PREFIX;
}

} // namespace spvrt
