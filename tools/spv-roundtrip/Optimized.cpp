// The linker keeps the first copy of an inline function that it meets, and all libraries then call
// that. This program's other files are not optimized, and their copies would slow down MLIR's
// printer by half. So this file is optimized, and linked first.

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
