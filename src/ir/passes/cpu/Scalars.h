#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Builders.h"

namespace spvrt::cpu {

namespace arith = mlir::arith;
using mlir::Type;
using mlir::Value;

/// A SPIR-V value, as its scalars in order. A pointer is one i64.
using Scalars = llvm::SmallVector<Value, 4>;

/// Builds scalar ops, folding them where it can. What SPIR-V leaves undefined gives a value from
/// the runtime, never undefined behaviour.
class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit ScalarBuilder(mlir::ModuleOp output)
      : ImplicitLocOpBuilder(output.getLoc(), output.getContext()), output(output) {}

  template <typename Op, typename... Arguments>
  Value make(Arguments &&...arguments) {
    return createOrFold<Op>(std::forward<Arguments>(arguments)...);
  }

  static unsigned widthOf(Value value) { return value.getType().getIntOrFloatBitWidth(); }
  /// The low bits of `bits`, as an integer or a float.
  Value fromBits(Type type, uint64_t bits);
  Value like(Value model, int64_t value) { return fromBits(model.getType(), value); }
  Value real(Value model, double value);
  Value i32(uint32_t value) { return fromBits(getI32Type(), value); }
  Value i64(uint64_t value) { return fromBits(getI64Type(), value); }

  /// Calls a function of the runtime or of the C library. `result` may be null.
  Value call(llvm::StringRef name, Type result, mlir::ValueRange arguments = {});
  /// Calls the C library's function of doubles.
  Value math(llvm::StringRef name, mlir::ValueRange arguments);
  Value undefined(Type type);
  Value definedIf(Value condition, Value value);

  Value resize(Value integer, unsigned width, bool isSigned = false);
  Value resizeFloat(Value value, Type type);
  /// Between a scalar and an integer of any width.
  Value toBits(Value value, unsigned width);
  Value fromInteger(Value bits, Type type);
  Value floatToInteger(Value value, Type type, bool isSigned);

  Value select(Value condition, Value a, Value b) { return make<arith::SelectOp>(condition, a, b); }
  Value compare(arith::CmpIPredicate how, Value a, Value b) {
    return make<arith::CmpIOp>(how, a, b);
  }
  Value compare(arith::CmpFPredicate how, Value a, Value b) {
    return make<arith::CmpFOp>(how, a, b);
  }
  /// For integers and floats alike.
  Value add(Value a, Value b);
  Value subtract(Value a, Value b);
  Value multiply(Value a, Value b);
  Value invert(Value integer) { return make<arith::XOrIOp>(integer, like(integer, -1)); }
  Value dot(llvm::ArrayRef<Value> a, llvm::ArrayRef<Value> b);

  /// Whether results are also undefined where Vulkan, but not SPIR-V, leaves them so.
  bool followsVulkan = true;

private:
  mlir::ModuleOp output;
  llvm::StringMap<mlir::func::FuncOp> declared;
};

/// One scalar of the result of an instruction that works on each component alone; null for any
/// other instruction. `name` has the prefix of its set, as in `GL.Sin`.
Value emitComponent(ScalarBuilder &builder, llvm::StringRef name, Type result,
                    llvm::ArrayRef<Value> operands);

/// The same for GLSL.std.450 and AMD's minima and maxima.
Value emitLibraryComponent(ScalarBuilder &builder, llvm::StringRef name, Type result,
                           llvm::ArrayRef<Value> operands);

/// The result of a GLSL.std.450 instruction on whole vectors or matrices; empty for any other.
Scalars emitLibraryWhole(ScalarBuilder &builder, llvm::StringRef name, llvm::ArrayRef<Type> result,
                         llvm::ArrayRef<Scalars> operands);

/// Packs or unpacks scalars into others of the same total width, lowest bits first.
Scalars reinterpret(ScalarBuilder &builder, llvm::ArrayRef<Value> from, llvm::ArrayRef<Type> to);

} // namespace spvrt::cpu
