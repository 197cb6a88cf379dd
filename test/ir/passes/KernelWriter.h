#pragma once

#include "run/plan/Scalar.h"

#include <functional>
#include <ostream>
#include <string>
#include <vector>

// Kernels that apply ops of arith and math, and their comparison with the reference on the CPU.

namespace spvrt::kernels {

struct Type {
  std::string name;
  unsigned width = 0;

  bool isFloat() const { return name.front() == 'f'; }
  bool isIndex() const { return name == "index"; }
  plan::Scalar scalar() const;
  bool operator==(const Type &) const = default;
};

inline std::ostream &operator<<(std::ostream &out, const Type &type) { return out << type.name; }

/// `i1` to `i64` with odd widths among them, `index`, and the three floats.
const std::vector<Type> &allTypes();

/// The bits of values at which ops go wrong: zeros, extremes, powers of two, halves and ties.
std::vector<uint64_t> edgeValues(const Type &type);

/// How closely a device must agree with the reference.
enum class Precision : uint8_t {
  Exact,
  /// To a share of the result.
  Relative,
  /// To a share of the result or of 1, since Vulkan bounds only the absolute error near 0.
  Absolute,
};

/// One op, at one choice of types.
struct Op {
  std::string name, properties;
  std::vector<Type> operands, results;
  Precision precision = Precision::Exact;
  /// The result that is used.
  size_t result = 0;
  /// GLSL.std.450 has no such function of 64 bits.
  bool isRefused = false;

  std::string describe() const;
};

/// All ops whose first operand has this type.
std::vector<Op> opsOn(const Type &type);

struct Value {
  std::string name;
  Type type;
};

/// Writes a kernel `@k` whose invocations each read and write a row of 64-bit words. All its values
/// have one shape, such as `2x3x`, or none.
class Writer {
public:
  Writer(std::string shape, size_t lanes, size_t inputs)
      : shape(std::move(shape)), lanes(lanes), inputs(inputs) {}

  /// The low bits of a column of the input. Further lanes come from the next rows.
  Value load(size_t column, const Type &type);
  /// Adds a column to the output.
  void store(const Value &value, size_t lane);
  Value constant(const Type &type, uint64_t bits);
  /// Replaces operands for which the op is undefined.
  Value apply(const Op &op, std::vector<Value> operands);
  Value emit(const std::string &name, const std::vector<Value> &operands, const Type &result,
             const std::string &properties = {});
  Value select(const Value &condition, const Value &yes, const Value &no);

  /// An `scf.if` on the first lane of `condition`.
  Value choose(const Value &condition, const Type &type, const std::function<Value()> &arm);
  /// An `scf.for` of up to three trips, as the first lane of `trips` says.
  Value loop(const Value &trips, const Value &initial, const std::function<Value(Value)> &body);

  std::string text() const;
  /// The same in func, arith and scf alone, with calls of the CPU's runtime. Only for scalars.
  std::string functions() const;
  std::vector<Type> outputs;
  /// Those of the kernel's target, such as `Shader, Int64`. Empty for no target.
  std::string capabilities;

private:
  std::string spell(const Type &type) const;
  std::string define(const std::string &rest);
  std::string laneOf(const Value &value, size_t lane);
  Value emit(const Op &op, const std::vector<Value> &operands);
  Value equals(const Value &value, uint64_t bits);

  std::string shape, body;
  size_t lanes, inputs, names = 0;
};

/// On the device the floats are pinned.
enum class Way : uint8_t { Reference, Device, Cpp };

/// The rows of the output. `input` has one for each of `invocations`, which is a multiple of 64,
/// and `lanes` more. Empty after a failure of the test.
std::vector<uint64_t> execute(Way way, const Writer &writer, const std::vector<uint64_t> &input,
                              size_t invocations);

} // namespace spvrt::kernels
