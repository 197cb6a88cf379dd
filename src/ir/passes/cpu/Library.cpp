// GLSL.std.450, by the formulas of its specification, and AMD's minima and maxima of three.

#include "ir/passes/cpu/Scalars.h"

#include "llvm/ADT/StringSwitch.h"

#include <numbers>

namespace spvrt::cpu {
namespace {

using I = arith::CmpIPredicate;
using F = arith::CmpFPredicate;
using Operands = llvm::ArrayRef<Value>;

Value divide(ScalarBuilder &b, Value x, Value y) { return arith::DivFOp::create(b, x, y); }

/// `kind` is the first letter of the instruction: F, N, S or U.
Value less(ScalarBuilder &b, char kind, Value x, Value y) {
  return kind == 'S' || kind == 'U' ? b.compare(kind == 'S' ? I::slt : I::ult, x, y)
                                    : b.compare(F::OLT, x, y);
}

Value minimum(ScalarBuilder &b, char kind, Value x, Value y) {
  return kind == 'N' ? b.math("fmin", {x, y}) : b.select(less(b, kind, y, x), y, x);
}

Value maximum(ScalarBuilder &b, char kind, Value x, Value y) {
  return kind == 'N' ? b.math("fmax", {x, y}) : b.select(less(b, kind, x, y), y, x);
}

Value clamp(ScalarBuilder &b, Value x, double low, double high) {
  return minimum(b, 'F', maximum(b, 'F', x, b.real(x, low)), b.real(x, high));
}

/// The instructions that come in a float, a signed and an unsigned kind.
Value ordering(ScalarBuilder &b, char kind, llvm::StringRef name, Operands x) {
  if (name == "Min")
    return minimum(b, kind, x[0], x[1]);
  if (name == "Max")
    return maximum(b, kind, x[0], x[1]);
  if (name == "Clamp")
    return b.definedIf(b.invert(less(b, kind, x[2], x[1])),
                       minimum(b, kind, maximum(b, kind, x[0], x[1]), x[2]));
  if (name == "Min3AMD")
    return minimum(b, kind, minimum(b, kind, x[0], x[1]), x[2]);
  if (name == "Max3AMD")
    return maximum(b, kind, maximum(b, kind, x[0], x[1]), x[2]);
  if (name == "Mid3AMD")
    return maximum(b, kind, minimum(b, kind, x[0], x[1]),
                   minimum(b, kind, maximum(b, kind, x[0], x[1]), x[2]));
  if (name != "Sign" && name != "Abs")
    return {};
  auto number = [&](int value) { return kind == 'F' ? b.real(x[0], value) : b.like(x[0], value); };
  Value negative = less(b, kind, x[0], number(0));
  if (name == "Abs")
    return b.select(negative, b.subtract(number(0), x[0]), x[0]);
  return b.select(negative, number(-1),
                  b.select(less(b, kind, number(0), x[0]), number(1), number(0)));
}

Value findBit(ScalarBuilder &b, llvm::StringRef name, Type result, Value x) {
  if (name == "FindILsb")
    x = b.make<arith::AndIOp>(x, b.subtract(b.like(x, 0), x));
  if (name == "FindSMsb")
    x = b.select(b.compare(I::slt, x, b.like(x, 0)), b.invert(x), x);
  return b.resize(b.call("spvHighestBit", b.getI64Type(), b.resize(x, 64)),
                  result.getIntOrFloatBitWidth());
}

/// Of a square matrix, given as a function of column and row.
Value determinant(ScalarBuilder &b, size_t size, llvm::function_ref<Value(size_t, size_t)> at);

Value cofactor(ScalarBuilder &b, size_t size, llvm::function_ref<Value(size_t, size_t)> at,
               size_t column, size_t row) {
  Value minor = determinant(
      b, size - 1, [&](size_t c, size_t r) { return at(c + (c >= column), r + (r >= row)); });
  return (column + row) % 2 == 0 ? minor : arith::NegFOp::create(b, minor);
}

Value determinant(ScalarBuilder &b, size_t size, llvm::function_ref<Value(size_t, size_t)> at) {
  if (size == 1)
    return at(0, 0);
  Scalars first, cofactors;
  for (size_t row = 0; row < size; ++row) {
    first.push_back(at(0, row));
    cofactors.push_back(cofactor(b, size, at, 0, row));
  }
  return b.dot(first, cofactors);
}

Scalars map(size_t count, llvm::function_ref<Value(size_t)> compute) {
  return llvm::map_to_vector<4>(llvm::seq(count), compute);
}

Scalars geometry(ScalarBuilder &b, llvm::StringRef name, llvm::ArrayRef<Scalars> x) {
  size_t n = x[0].size();
  auto length = [&](const Scalars &v) { return b.math("sqrt", b.dot(v, v)); };
  auto number = [&](double value) { return b.real(x[0][0], value); };
  if (name == "Length")
    return {length(x[0])};
  if (name == "Distance")
    return {length(map(n, [&](size_t i) { return b.subtract(x[0][i], x[1][i]); }))};
  if (name == "Normalize")
    return map(n, [&, size = length(x[0])](size_t i) { return divide(b, x[0][i], size); });
  if (name == "Cross")
    return map(3, [&](size_t i) {
      return b.subtract(b.multiply(x[0][(i + 1) % 3], x[1][(i + 2) % 3]),
                        b.multiply(x[1][(i + 1) % 3], x[0][(i + 2) % 3]));
    });
  if (name == "FaceForward")
    return map(n, [&, faces = less(b, 'F', b.dot(x[2], x[1]), number(0))](size_t i) {
      return b.select(faces, x[0][i], arith::NegFOp::create(b, x[0][i]));
    });
  if (name == "Reflect")
    return map(n, [&, twice = b.multiply(number(2), b.dot(x[1], x[0]))](size_t i) {
      return b.subtract(x[0][i], b.multiply(twice, x[1][i]));
    });
  if (name == "Refract") {
    Value eta = b.resizeFloat(x[2][0], x[0][0].getType()), cosine = b.dot(x[1], x[0]);
    Value k = b.subtract(number(1), b.multiply(b.multiply(eta, eta),
                                               b.subtract(number(1), b.multiply(cosine, cosine))));
    Value along = b.add(b.multiply(eta, cosine), b.math("sqrt", k));
    return map(n, [&](size_t i) {
      return b.select(less(b, 'F', k, number(0)), number(0),
                      b.subtract(b.multiply(eta, x[0][i]), b.multiply(along, x[1][i])));
    });
  }
  if (name != "Determinant" && name != "MatrixInverse")
    return {};
  size_t size = n == 4 ? 2 : n == 9 ? 3 : 4;
  auto at = [&](size_t column, size_t row) { return x[0][column * size + row]; };
  Value whole = determinant(b, size, at);
  if (name == "Determinant")
    return {whole};
  return map(n,
             [&](size_t i) { return divide(b, cofactor(b, size, at, i % size, i / size), whole); });
}

Scalars packing(ScalarBuilder &b, llvm::StringRef name, llvm::ArrayRef<Type> result, Operands x) {
  if (name.ends_with("Double2x32"))
    return reinterpret(b, x, result);
  bool packs = name.starts_with("Pack"), isHalf = name.contains("Half"),
       isSigned = name.contains("Snorm");
  size_t count = packs ? x.size() : result.size();
  Type part = isHalf ? Type(b.getF16Type()) : b.getIntegerType(32 / count);
  auto scale = static_cast<double>((1U << (32 / count - isSigned)) - 1);
  if (packs)
    return reinterpret(b,
                       map(count,
                           [&](size_t i) {
                             if (isHalf)
                               return b.resizeFloat(x[i], part);
                             Value scaled = b.multiply(clamp(b, x[i], isSigned ? -1 : 0, 1),
                                                       b.real(x[i], scale));
                             return b.floatToInteger(b.math("rint", scaled), part, isSigned);
                           }),
                       result);
  Scalars parts = reinterpret(b, x, llvm::SmallVector<Type>(count, part));
  return map(count, [&](size_t i) {
    if (isHalf)
      return b.resizeFloat(parts[i], result[i]);
    Value whole = emitComponent(b, isSigned ? "ConvertSToF" : "ConvertUToF", result[i], parts[i]);
    return clamp(b, divide(b, whole, b.real(whole, scale)), -1, 1);
  });
}

} // namespace

Value emitLibraryComponent(ScalarBuilder &b, llvm::StringRef name, Type result, Operands x) {
  if (!name.consume_front("GL.") && !name.consume_front("AMDMinMax."))
    return {};
  if (llvm::is_contained({"Sin",  "Cos",   "Tan",   "Asin",  "Acos",  "Atan", "Sinh",  "Cosh",
                          "Tanh", "Asinh", "Acosh", "Atanh", "Atan2", "Pow",  "Exp",   "Log",
                          "Exp2", "Log2",  "Sqrt",  "FAbs",  "Floor", "Ceil", "Trunc", "Fma"},
                         name))
    return b.math(name.lower(), x);
  if (name == "Round" || name == "RoundEven")
    return b.math("rint", x);
  if (name == "InverseSqrt")
    return divide(b, b.real(x[0], 1), b.math("sqrt", x));
  if (name == "Fract")
    return b.subtract(x[0], b.math("floor", x));
  if (name == "Radians" || name == "Degrees")
    return b.multiply(
        x[0], b.real(x[0], name == "Radians" ? std::numbers::pi / 180 : 180 / std::numbers::pi));
  if (name == "FMix")
    return b.add(b.multiply(x[0], b.subtract(b.real(x[0], 1), x[2])), b.multiply(x[1], x[2]));
  if (name == "Step")
    return b.select(less(b, 'F', x[1], x[0]), b.real(x[0], 0), b.real(x[0], 1));
  if (name == "SmoothStep") {
    Value t = clamp(b, divide(b, b.subtract(x[2], x[0]), b.subtract(x[1], x[0])), 0, 1);
    return b.multiply(b.multiply(t, t), b.subtract(b.real(t, 3), b.multiply(b.real(t, 2), t)));
  }
  if (name == "Ldexp")
    return b.resizeFloat(b.call("spvLdexp", b.getF64Type(),
                                {b.resizeFloat(x[0], b.getF64Type()), b.resize(x[1], 32, true)}),
                         result);
  if (name.starts_with("Find"))
    return findBit(b, name, result, x[0]);
  return ordering(b, name.front(), name.drop_front(), x);
}

Scalars emitLibraryWhole(ScalarBuilder &b, llvm::StringRef name, llvm::ArrayRef<Type> result,
                         llvm::ArrayRef<Scalars> x) {
  if (!name.consume_front("GL."))
    return {};
  if (name.starts_with("Pack") || name.starts_with("Unpack"))
    return packing(b, name, result, x[0]);
  if (name != "ModfStruct" && name != "FrexpStruct")
    return geometry(b, name, x);
  size_t n = x[0].size();
  Scalars parts(2 * n);
  for (size_t i = 0; i < n; ++i) {
    if (name == "ModfStruct") {
      parts[i] = b.subtract(x[0][i], parts[n + i] = b.math("trunc", x[0][i]));
      continue;
    }
    Value exponent = b.call("spvExponent", b.getI32Type(), b.resizeFloat(x[0][i], b.getF64Type()));
    parts[i] =
        emitLibraryComponent(b, "GL.Ldexp", result[i], {x[0][i], b.subtract(b.i32(0), exponent)});
    parts[n + i] = b.resize(exponent, result[n + i].getIntOrFloatBitWidth(), true);
  }
  return parts;
}

} // namespace spvrt::cpu
