#pragma once

#include "run/instrument/Instrument.h"

namespace spvrt::instrument {

/// What is known about a pointer. Ids are 0 where there is nothing to compute.
struct PointerFacts {
  /// The variable or parameter that it comes from.
  Id root = 0;
  uint32_t object = plan::kNone;
  /// Whether the next index chooses among descriptors.
  bool isDescriptorArray = false;
  /// The descriptor that it has chosen.
  Id element = 0;
  /// In bytes; in workgroup memory, in scalars.
  Id offset = 0;
  Id isBad = 0;
  /// The end of the element of a runtime array that it points into.
  Id end = 0;
  /// How what it points to is laid out, as far as its indices have been followed.
  model::Part part;

  /// That layout for an access of `type`.
  model::Part seenAs(Id type) const {
    model::Part seen = part;
    seen.type = type;
    return seen;
  }
};

/// Finds the instruction that writes one place in memory or in an image, and those that reach
/// beyond it. The report says which place, so one compilation serves for all.
class Watcher {
public:
  Watcher(const Module &module, Report &report)
      : module(module), report(report), editor(report.editor),
        overrun(report.merged(Op::OpAtomicUMax, slot::kOverrun)) {}

  // These add code for the instruction at the editor's cursor.

  /// `place` is that of the operand through which it writes, or else of its first operand.
  void visit(const Instruction &instruction, const PointerFacts &place);
  /// It accesses an element of a runtime array.
  void reach(const PointerFacts &place);

private:
  Id isWatchedObject(const PointerFacts &place);
  Id coversWatchedByte(const PointerFacts &place, Id type);
  Id isWatchedTexel(const PointerFacts &image, Id coordinate);
  void noteWriter(Id isWatched);

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  Id overrun;
  /// Where each loaded image is from.
  std::map<Id, PointerFacts> images;
  /// For each pointer to a texel, whether that is the watched one.
  std::map<Id, Id> texels;
};

/// Lets the stores to a stage's outputs leave their tags; see `plan::Watch`.
void tagOutputs(const AnalyzedShader &shader, Report &report);

/// The words of the report that say what to watch, by their slots.
std::map<uint32_t, uint32_t> watchSlots(const plan::Watch &watch, const plan::Plan &plan,
                                        const Setting &setting);

} // namespace spvrt::instrument
