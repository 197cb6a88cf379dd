#include "model/view/Names.h"

#include "support/Format.h"

namespace spvrt::model {

std::string placeOfVariable(const Module &module, Id variable) {
  if (auto builtIn = module.decoration(variable, Decoration::BuiltIn))
    return "the built-in " + enumerantName("BuiltIn", *builtIn);
  if (auto binding = module.decoration(variable, Decoration::Binding))
    return formatted("set {}, binding {}",
                     module.decoration(variable, Decoration::DescriptorSet).value_or(0), *binding);
  StorageClass storage = module.storage(variable);
  // The location of a payload only tells it from others within the shader.
  auto location = module.decoration(variable, Decoration::Location);
  if (location && (storage == StorageClass::Input || storage == StorageClass::Output))
    return formatted("{} location {}", storage == StorageClass::Input ? "input" : "output",
                     *location);
  if (location && storage == newer::kTileImage)
    return formatted("tile image location {}", *location);
  if (storage == StorageClass::PushConstant)
    return "the push constants";
  if (storage == StorageClass::Workgroup)
    return "shared memory";
  return formatted("the {} storage", enumerantName("StorageClass", static_cast<uint32_t>(storage)));
}

std::string describeVariable(const Module &module, Id variable) {
  std::string place = placeOfVariable(module, variable), name = module.quotedName(variable);
  bool isOutput = module.storage(variable) == StorageClass::Output;
  if (!module.decoration(variable, isOutput ? Decoration::Location : Decoration::Binding))
    return place;
  if (name.empty() && !module[variable].has(Trait::Untyped))
    name = module.quotedName(module.withoutArrays(module.contents(variable)));
  return name.empty() ? place : formatted("{}at {}", name, place);
}

} // namespace spvrt::model
