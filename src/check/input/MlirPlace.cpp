#include "check/input/MlirPlace.h"

#include "support/Format.h"

namespace spvrt {

std::optional<MlirPlace> findPlace(std::string_view mlir, std::string_view name,
                                   const Violation &violation) {
  Result<std::vector<MlirPlace>> places = locateInstructions(mlir, name);
  size_t index = violation.instruction - 1;
  if (!places || index >= places->size() || (*places)[index].file.empty())
    return std::nullopt;
  return (*places)[index];
}

Origin originOf(const Input &input, const std::string &name) {
  Origin origin{name, input.assembly()};
  if (input.kind != InputKind::Mlir || input.source.empty())
    return origin;
  if (Result<std::vector<MlirPlace>> places = locateInstructions(input.source, name))
    for (MlirPlace &place : *places)
      origin.ops.push_back({place.file == name ? place.line : 0, std::move(place.name)});
  return origin;
}

std::string toString(const MlirPlace &place) {
  return formatted("{}:{}:{}", place.file, place.line, place.column);
}

std::string noteOn(const MlirPlace &place) {
  return formatted("\n{}: note: that instruction comes from this '{}'", toString(place), place.op);
}

} // namespace spvrt
