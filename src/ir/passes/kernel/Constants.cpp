#include "ir/passes/kernel/Constants.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/OwningOpRef.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

class Folder {
public:
  explicit Folder(function_ref<std::optional<int64_t>(Value)> assume) : assume(assume) {}

  /// Null if the value is not known.
  Attribute fold(Value value, unsigned depth) {
    constexpr unsigned kDeepest = 64;
    if (depth == kDeepest || !known.try_emplace(value).second)
      return known.lookup(value);
    Attribute result = compute(value, depth + 1);
    known[value] = result;
    return result;
  }

private:
  Attribute compute(Value value, unsigned depth) {
    if (assume && value.getType().isIntOrIndex())
      if (std::optional<int64_t> number = assume(value))
        return IntegerAttr::get(value.getType(), *number);
    Operation *op = value.getDefiningOp();
    if (!op || op->getNumRegions() != 0 || op->getNumResults() != 1)
      return nullptr;
    SmallVector<Attribute> operands;
    for (Value operand : op->getOperands())
      operands.push_back(fold(operand, depth));
    // A folder may change its op in place.
    OwningOpRef<Operation *> copy = op->clone();
    SmallVector<OpFoldResult> results;
    if (failed(copy.get()->fold(operands, results)) || results.empty())
      return nullptr;
    auto same = dyn_cast<Value>(results.front());
    return same ? fold(same, depth) : cast<Attribute>(results.front());
  }

  function_ref<std::optional<int64_t>(Value)> assume;
  DenseMap<Value, Attribute> known;
};

} // namespace

std::optional<int64_t> foldToInteger(Value value,
                                     function_ref<std::optional<int64_t>(Value)> assume) {
  auto number = dyn_cast_or_null<IntegerAttr>(Folder(assume).fold(value, 0));
  return number ? number.getValue().trySExtValue() : std::nullopt;
}

} // namespace spvrt::kernel
