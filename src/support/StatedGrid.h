#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// SPIR-V has no instruction for the number of workgroups. A kernel that knows it keeps it as the
// operand of an OpSourceExtension, which drivers ignore, so it stays with the module in any file.

namespace spvrt {

using Grid = std::array<uint32_t, 3>;

/// Such as `spvx.grid 4 2 1 main`.
std::string encodeGrid(const Grid &grid, std::string_view entryPoint);

/// Nothing unless `encodeGrid` has made `text` for this entry point.
std::optional<Grid> decodeGrid(std::string_view text, std::string_view entryPoint);

} // namespace spvrt
