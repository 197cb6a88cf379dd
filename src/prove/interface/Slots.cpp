#include "prove/interface/Slots.h"

#include "support/Format.h"

namespace spvrt::interface {
namespace {

using spv::BuiltIn;

bool isInterpolated(BuiltIn builtIn) {
  return builtIn == BuiltIn::BaryCoordKHR || builtIn == BuiltIn::BaryCoordNoPerspKHR ||
         (builtIn >= BuiltIn::BaryCoordNoPerspAMD && builtIn <= BuiltIn::BaryCoordPullModelAMD);
}

bool matters(Decoration kind, const model::Slot &slot, bool isInput, model::Model model) {
  std::optional<BuiltIn> builtIn = slot.address.builtIn;
  bool interpolates =
      isInput && model == model::Model::Fragment && (!builtIn || isInterpolated(*builtIn));
  // clang-format off
  switch (kind) {
  case Decoration::Flat:
    return interpolates && !builtIn;
  case Decoration::NoPerspective: case Decoration::Centroid: case Decoration::Sample:
    return interpolates && !slot.has(Decoration::Flat);
  case Decoration::Invariant:
    return !isInput;
  case Decoration::Patch: case Decoration::PerPrimitiveNV: case Decoration::RelaxedPrecision:
    return !builtIn;
  case Decoration::Offset: case Decoration::XfbBuffer: case Decoration::XfbStride:
    return !isInput && slot.has(Decoration::Offset);
  case Decoration::Stream: case Decoration::SecondaryViewportRelativeNV:
    return !isInput && (slot.decorations.at(kind) != 0 || kind != Decoration::Stream);
  // These give the address, or are compared with the accesses, or are hints.
  case Decoration::BuiltIn: case Decoration::Location: case Decoration::Component:
  case Decoration::Index: case Decoration::Volatile: case Decoration::Coherent:
  case Decoration::NonUniform: case Decoration::NoContraction: case Decoration::Restrict:
  case Decoration::Aliased: case Decoration::NonWritable: case Decoration::NonReadable:
  case Decoration::RowMajor: case Decoration::ColMajor: case Decoration::MatrixStride:
  case Decoration::UserSemantic: case Decoration::UserTypeGOOGLE: case Decoration::UniformId:
    return false;
  default:
    return true;
  }
  // clang-format on
}

} // namespace

std::vector<Slot> slotsOf(const Version &version, const model::StageVariable &variable) {
  bool isInput = version.declared.storage(variable.variable) == StorageClass::Input;
  std::vector<Slot> slots;
  for (const model::Slot &own : variable.slots) {
    std::optional<BuiltIn> builtIn = own.address.builtIn;
    // The length of these arrays is the number of planes that take effect.
    bool isSized =
        !isInput && (builtIn == BuiltIn::ClipDistance || builtIn == BuiltIn::CullDistance);
    if (builtIn && own.address.component != 0) {
      slots.back().length += isSized;
      continue;
    }
    Slot &slot = slots.emplace_back(
        Slot{own.address, own.path, &own, variable.variable, builtIn ? 0 : own.type, isSized});
    if (builtIn) // It ends at the member that is the built-in.
      slot.path.resize(own.member == model::kWhole ? 0 : 1);
    if (variable.isArrayed)
      slot.path.insert(slot.path.begin(), kAnyIndex);
    for (auto [kind, value] : own.decorations)
      if (matters(kind, own, isInput, version.entry.model))
        slot.traits.emplace(kind, value);
  }
  return slots;
}

std::string describe(const Version &version, const Slot &slot) {
  const model::Slot &own = *slot.declared;
  const char *side =
      version.declared.storage(slot.variable) == StorageClass::Input ? "input" : "output";
  if (own.address.builtIn)
    return formatted("the built-in {} {}", side,
                     enumerantName("BuiltIn", uint32_t(*own.address.builtIn)));
  std::string name = version.declared.quotedName(own.owner, own.member);
  return formatted("the {} {}at location {}{}{}", side,
                   name.empty() ? version.declared.quotedName(slot.variable) : name,
                   own.firstLocation,
                   own.firstComponent ? formatted(", component {}", own.firstComponent) : "",
                   own.address.index ? formatted(", index {}", own.address.index) : "");
}

} // namespace spvrt::interface
