#include "glsl/Locations.h"

#include "model/view/Module.h"

#include <ranges>

namespace spvrt::glsl {

void dropLocationsOfPlacedBlocks(Words &words) try {
  std::vector<std::pair<ptrdiff_t, size_t>> dropped;
  model::Module module(words);
  for (const model::Instruction &each : module.globals())
    if (each.opcode() == spv::Op::OpDecorate &&
        spv::Decoration(each.operand(1)) == spv::Decoration::Location &&
        module[each.operand(0)].opcode() == spv::Op::OpVariable &&
        module.decoration(module.withoutArrays(module.contents(each.operand(0))),
                          spv::Decoration::Location, 0))
      dropped.emplace_back(each.words.data() - words.data(), each.words.size());
  for (auto [start, size] : std::views::reverse(dropped))
    words.erase(words.begin() + start, words.begin() + start + static_cast<ptrdiff_t>(size));
} catch (const model::Unsupported &) {
  return; // The validator will say what is wrong.
}

} // namespace spvrt::glsl
