#include "support/StatedGrid.h"

#include "support/Format.h"

#include <algorithm>
#include <sstream>

namespace spvrt {

std::string encodeGrid(const Grid &grid, std::string_view entryPoint) {
  return formatted("spvx.grid {} {} {} {}", grid[0], grid[1], grid[2], entryPoint);
}

std::optional<Grid> decodeGrid(std::string_view text, std::string_view entryPoint) {
  Grid grid{};
  std::string mark;
  std::istringstream(std::string(text)) >> mark >> grid[0] >> grid[1] >> grid[2];
  if (std::ranges::min(grid) == 0 || text != encodeGrid(grid, entryPoint))
    return std::nullopt;
  return grid;
}

} // namespace spvrt
