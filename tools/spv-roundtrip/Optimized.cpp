// Optimized copies of inline functions that MLIR calls, which are linked first. The commands' own
// copies are not optimized, and would slow down MLIR's printer by half.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// NOLINTBEGIN(bugprone-std-namespace-modification): instantiating declares nothing new.
template class std::basic_string<char>;
template class std::basic_string_view<char>;
template class std::vector<uint32_t>;
template class std::vector<std::string>;
// NOLINTEND(bugprone-std-namespace-modification)
