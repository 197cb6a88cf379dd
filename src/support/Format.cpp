#define FMT_HEADER_ONLY
#include "support/Format.h"

namespace spvrt {

std::string formatArguments(fmt::string_view pattern, fmt::format_args arguments) {
  return fmt::vformat(pattern, arguments);
}

} // namespace spvrt
