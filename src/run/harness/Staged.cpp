#include "run/harness/Staged.h"

#include <algorithm>

namespace spvrt::harness {

AnalyzedShader shaderOf(const plan::Stage &stage, const plan::Module &module) {
  std::vector<std::pair<std::string, Model>> all = entryPoints(module.words);
  auto entry = std::ranges::find_if(all, [&](const auto &each) {
    return each.first == module.entryPoint && stageBitOf(each.second) == stage.stage;
  });
  if (entry == all.end())
    throw Unsupported("a module lacks its entry point");
  Specializations values;
  for (const plan::Specialization &constant : stage.specializations)
    values[constant.id] = constant.value;
  return {module.words, static_cast<size_t>(entry - all.begin()), values};
}

} // namespace spvrt::harness
