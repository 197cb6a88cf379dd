// What the launches of a Generator leave fixed, and how to vary it all the same.

#include "run/harness/Images.h"
#include "run/plan/Inputs.h"
#include "run/search/Generator.h"

#include <algorithm>

namespace spvrt::search {

using namespace harness;
using plan::Alternative, plan::Input;

std::vector<Alternative> Generator::alternatives() const {
  std::vector<Alternative> all = programs.constants.alternatives();
  const Draft &draft = *programs.draft;
  uint32_t rasterized = draft.plan.pipelines.front().graphics.samples;
  bool hasImages = std::ranges::any_of(
      draft.plan.resources, [](const plan::Resource &each) { return each.shape.samples > 1; });
  if (!programs.inputs.samples && (hasImages || programs.stage->dependsOnSamples()))
    for (uint32_t samples : {kUsualSamples, 2U, 8U})
      if (samples != kUsualSamples || (rasterized == 1 && programs.stage->dependsOnSamples()))
        all.push_back(
            {.added = {.samples = samples},
             .varied = {{{Input::Kind::SampleCount}, "the number of samples", "--samples"}}});
  if (!programs.inputs.imageSize && hasImages)
    all.push_back(
        {.added = {.imageSize = {{72, 40}}},
         .varied = {
             {{Input::Kind::TargetSize}, "the size of multisampled images", "--image-size"}}});
  if (hostLaunch)
    all.push_back(*hostLaunch);
  return all;
}

std::optional<plan::Harness> Generator::withInputs(const run::Inputs &added) const try {
  auto other = std::make_shared<Programs>(programs.modules, plan::combined(programs.inputs, added),
                                          programs.keepsHost);
  if (!other->constants.advice.empty())
    return std::nullopt;
  return plan::Harness{std::make_shared<Generator>(other), other};
} catch (const BadOverride &) {
  return std::nullopt;
} catch (const Unsupported &) {
  return std::nullopt;
}

std::vector<plan::NamedInput> Generator::fixedInputs() const {
  std::set<uint32_t> builtIns;
  for (const AnalyzedShader *version : programs.versions)
    for (const auto &[variable, use] : version->uses)
      if (auto which = version->module.decoration(variable, spv::Decoration::BuiltIn);
          which && version->module.storage(variable) == spv::StorageClass::Input &&
          !programs.stage->varies(spv::BuiltIn(*which)))
        builtIns.insert(*which);
  std::vector<plan::NamedInput> all;
  for (uint32_t which : builtIns)
    if (bool isSize = which == word(spv::BuiltIn::SubgroupSize);
        !isSize || !programs.inputs.subgroupSize)
      all.push_back({{Input::Kind::BuiltIn, which},
                     "the built-in " + model::enumerantName("BuiltIn", which),
                     isSize ? "--subgroup-size" : ""});
  return all;
}

VkShaderStageFlags Generator::stageWithSubgroups() const {
  bool observes = std::ranges::any_of(
      programs.modules, [](const EntryOf &each) { return observesSubgroups(each.code->words); });
  return observes ? programs.stage->stage : 0;
}

} // namespace spvrt::search
