#include "spirv/interface/Slots.h"

#include "support/Format.h"

#include <algorithm>

namespace spvrt::interface {
namespace {

using spv::BuiltIn;
using Model = spv::ExecutionModel;

/// More than any device has. It bounds the work on an absurd array.
constexpr size_t kMaxSlots = 4096;

/// Assigns locations and components to one variable, by "Location and Component Assignment" of the
/// Vulkan specification.
class Slots {
public:
  Slots(const Version &version, Id variable)
      : declared(version.declared), model(version.model),
        isInput(declared.storageOf(variable) == StorageClass::Input) {
    Id type = declared.pointeeOf(variable);
    Decorations decorations = entering({}, variable, kNoMember);
    if (declared.isArray(type) && isPerVertex(type, decorations))
      add(declared.partType(type, 0), {kAnyIndex}, decorations, declared.quotedName(variable));
    else
      add(type, {}, decorations, declared.quotedName(variable));
  }

  std::vector<Slot> all;

private:
  using Decorations = std::map<Decoration, uint32_t>;

  Decorations entering(Decorations decorations, Id id, uint32_t member) {
    for (const auto &[kind, arguments] : declared.decorations(id, member))
      decorations[kind] = arguments.empty() ? 0 : arguments[0];
    location = declared.decoration(id, Decoration::Location, member).value_or(location);
    xfbOffset = declared.decoration(id, Decoration::Offset, member).value_or(xfbOffset);
    return decorations;
  }

  bool isPerVertex(Id type, const Decorations &decorations) const {
    if (decorations.contains(Decoration::Patch) || decorations.contains(Decoration::PerTaskNV) ||
        declared.decoration(declared.scalarOf(type), Decoration::Patch, 0))
      return false;
    if (model == Model::Fragment)
      return decorations.contains(Decoration::PerVertexNV);
    if (isInput)
      return model >= Model::TessellationControl && model <= Model::Geometry;
    return model == Model::TessellationControl ||
           enumerantName("ExecutionModel", static_cast<uint32_t>(model)).starts_with("Mesh");
  }

  std::set<std::string> traitsOf(const Decorations &decorations) const {
    bool isBuiltIn = decorations.contains(Decoration::BuiltIn);
    bool isInterpolated =
        isInput && model == Model::Fragment &&
        (!isBuiltIn ||
         enumerantName("BuiltIn", decorations.at(Decoration::BuiltIn)).starts_with("BaryCoord"));
    std::set<std::string> traits;
    for (auto [kind, value] : decorations) {
      std::string trait = enumerantName("Decoration", static_cast<uint32_t>(kind));
      bool matters = true;
      // clang-format off
      switch (kind) {
      case Decoration::Flat:
        matters = isInterpolated && !isBuiltIn;
        break;
      case Decoration::NoPerspective: case Decoration::Centroid: case Decoration::Sample:
        matters = isInterpolated && !decorations.contains(Decoration::Flat);
        break;
      case Decoration::Invariant:
        matters = !isInput;
        break;
      case Decoration::Patch: case Decoration::PerPrimitiveNV: case Decoration::RelaxedPrecision:
        matters = !isBuiltIn;
        break;
      case Decoration::Offset:
        value = xfbOffset;
        [[fallthrough]];
      case Decoration::XfbBuffer: case Decoration::XfbStride:
        matters = !isInput && decorations.contains(Decoration::Offset);
        trait += formatted(" {}", value);
        break;
      case Decoration::Stream: case Decoration::SecondaryViewportRelativeNV:
        matters = !isInput && (value != 0 || kind != Decoration::Stream);
        trait += formatted(" {}", value);
        break;
      // These give the address, or are compared with the accesses, or are hints.
      case Decoration::BuiltIn: case Decoration::Location: case Decoration::Component:
      case Decoration::Index: case Decoration::Volatile: case Decoration::Coherent:
      case Decoration::NonUniform: case Decoration::NoContraction: case Decoration::Restrict:
      case Decoration::Aliased: case Decoration::NonWritable: case Decoration::NonReadable:
      case Decoration::RowMajor: case Decoration::ColMajor: case Decoration::MatrixStride:
        matters = false;
        break;
      default:
        break;
      }
      // clang-format on
      if (matters)
        traits.insert(trait);
    }
    return traits;
  }

  void add(Id type, const Path &path, const Decorations &decorations, const std::string &name) {
    auto valueOf = [&](Decoration kind) {
      return decorations.contains(kind) ? decorations.at(kind) : 0;
    };
    const char *side = isInput ? "input" : "output";
    uint32_t count = declared.partCount(type);
    Op op = declared[type].opcode();
    if (decorations.contains(Decoration::BuiltIn)) {
      uint32_t builtIn = valueOf(Decoration::BuiltIn);
      // The size of these arrays is the number of planes that take effect.
      bool isSized = !isInput && (BuiltIn(builtIn) == BuiltIn::ClipDistance ||
                                  BuiltIn(builtIn) == BuiltIn::CullDistance);
      all.push_back(
          {.address = {.builtIn = builtIn},
           .path = path,
           .name = formatted("the built-in {} {}", side, enumerantName("BuiltIn", builtIn)),
           .type = isSized ? counted(count, "element") : "",
           .traits = traitsOf(decorations)});
    } else if (op == Op::OpTypeStruct) {
      for (uint32_t i = 0; i < count; ++i) {
        std::string member = declared.quotedName(type, i);
        add(declared.partType(type, i), joined(path, {i}), entering(decorations, type, i),
            member.empty() ? name : member);
      }
    } else if (count != 0 && op != Op::OpTypeVector) {
      for (uint32_t i = 0; i < std::min<size_t>(count, kMaxSlots) && all.size() < kMaxSlots; ++i)
        add(declared.partType(type, i), joined(path, {i}), decorations, name);
    } else {
      const Instruction &scalar = declared[declared.scalarOf(type)];
      bool isNumber = scalar.opcode() == Op::OpTypeInt || scalar.opcode() == Op::OpTypeFloat;
      uint32_t width = isNumber ? scalar.operand(0) : 32;
      uint32_t component = valueOf(Decoration::Component), index = valueOf(Decoration::Index);
      std::string title = formatted("the {} {}at location {}{}{}", side, name, location,
                                    component ? formatted(", component {}", component) : "",
                                    index ? formatted(", index {}", index) : "");
      for (uint32_t i = 0; i < std::max(count, 1u); ++i) {
        all.push_back({.address = {.location = location + component / 4,
                                   .component = component % 4,
                                   .index = index},
                       .path = count ? joined(path, {i}) : path,
                       .isComponent = count != 0,
                       .name = title,
                       .type = declared.scalarName(scalar.result),
                       .traits = traitsOf(decorations)});
        component += width == 64 ? 2 : 1;
        xfbOffset += width / 8;
      }
      location += (component + 3) / 4;
    }
  }

  const Declarations &declared;
  Model model;
  bool isInput;
  uint32_t location = 0, xfbOffset = 0;
};

} // namespace

std::vector<Slot> slotsOf(const Version &version, Id variable) {
  return Slots(version, variable).all;
}

} // namespace spvrt::interface
