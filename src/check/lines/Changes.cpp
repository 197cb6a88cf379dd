#include "check/lines/Changes.h"

#include "support/Text.h"

namespace spvrt::lines {
namespace {

changes::Side sideOf(const ModuleWithLines &version) {
  auto hashText = [&version, last = SourcePosition(),
                   hash = uint64_t{0}](size_t instruction) mutable {
    if (SourcePosition place = version.table.placeOf(instruction);
        place != std::exchange(last, place))
      hash = place.line == 0 ? 0 : hashOf(version.table.textAt(place));
    return hash;
  };
  return {.index = version.index, .hashText = hashText};
}

} // namespace

Changes findChanges(const ModuleWithLines &first, const ModuleWithLines &second) {
  return changes::findChanges(sideOf(first), sideOf(second));
}

} // namespace spvrt::lines
