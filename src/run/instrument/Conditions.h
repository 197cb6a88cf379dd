#pragma once

#include "model/scalar/Operations.h"
#include "run/harness/EntryBuilder.h"

namespace spvrt::instrument {

using namespace harness;

/// Writes the conditions of `scalar::buildIsUndefined` as instructions, at the editor's cursor.
/// What constants decide takes none.
class ConditionBuilder final : public scalar::Builder {
public:
  ConditionBuilder(const Module &module, EntryBuilder &editor) : module(module), editor(editor) {}

  /// One component of a vector of the shader, or a scalar of it.
  scalar::Value operand(Id value, uint32_t component);
  /// A boolean, or 0 if it is never true.
  Id idOf(scalar::Value condition);

  scalar::Value constant(scalar::Width width, uint64_t bits) override;
  scalar::Value apply(scalar::Arithmetic op, scalar::Width width,
                      std::span<const scalar::Value> operands) override;
  scalar::Width widthOf(scalar::Value value) const override { return values[value].width; }

private:
  struct Entry {
    scalar::Width width;
    /// 0 for a constant.
    Id id = 0;
    uint64_t bits = 0;
  };

  scalar::Value add(Entry entry);
  Id typeOf(scalar::Width width, bool isFloat);
  Id use(scalar::Value value, bool isFloat);

  const Module &module;
  EntryBuilder &editor;
  std::vector<Entry> values;
};

} // namespace spvrt::instrument
