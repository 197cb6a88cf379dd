// What makes the C++ of a module compile by itself.

#include "ir/passes/cpu/Passes.h"

#include "mlir/Dialect/EmitC/IR/EmitC.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace spvrt {
namespace {

using namespace mlir;

/// Empty for a type that only EmitC's own ops have.
std::string spell(Type type) {
  if (type.isInteger(1))
    return "bool";
  if (type.isUnsignedInteger())
    return llvm::formatv("uint{0}_t", type.getIntOrFloatBitWidth());
  return type.isF16() ? "_Float16" : type.isF32() ? "float" : type.isF64() ? "double" : "";
}

/// Nothing if a type has no spelling.
std::optional<std::string> prototypeOf(func::FuncOp function) {
  SmallVector<std::string> results = llvm::map_to_vector(function.getResultTypes(), spell);
  SmallVector<std::string> parameters = llvm::map_to_vector(function.getArgumentTypes(), spell);
  if (llvm::is_contained(results, "") || llvm::is_contained(parameters, ""))
    return std::nullopt;
  std::string result = results.empty() ? "void" : llvm::join(results, ", ");
  if (results.size() > 1)
    result = "std::tuple<" + result + ">";
  return llvm::formatv("{0} {1}({2});", result, function.getName(), llvm::join(parameters, ", "));
}

} // namespace

void addCppPrologue(ModuleOp root, bool isStandalone) {
  auto builder = ImplicitLocOpBuilder::atBlockBegin(root.getLoc(), root.getBody());
  auto functions = llvm::to_vector(root.getOps<func::FuncOp>());
  auto isOfLibm = [](func::FuncOp function) { return function->hasAttr(kLibmAttr); };
  if (isStandalone) {
    emitc::VerbatimOp::create(builder, "// Needs C++20. Integers are unsigned, so that they wrap: "
                                       "an i32 is a uint32_t, also as a result.");
    for (StringRef header : {"bit", "cstdint"})
      emitc::IncludeOp::create(builder, header, /*is_standard_include=*/true);
    if (llvm::any_of(functions, [](func::FuncOp each) { return each.getNumResults() > 1; }))
      emitc::IncludeOp::create(builder, "tuple", /*is_standard_include=*/true);
    if (llvm::any_of(functions, isOfLibm))
      emitc::IncludeOp::create(builder, "math.h", /*is_standard_include=*/true);
  }
  for (func::FuncOp function : functions) {
    std::optional<std::string> prototype = prototypeOf(function);
    if (prototype && (!function.isExternal() || (isStandalone && !isOfLibm(function))))
      emitc::VerbatimOp::create(builder, *prototype);
  }
  for (func::FuncOp function : functions)
    if (function.isExternal())
      function.erase();
}

} // namespace spvrt
