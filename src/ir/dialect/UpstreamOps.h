#pragma once

#include "ir/dialect/ExtensionOps.h"

#include "mlir/IR/Attributes.h"

// Which of upstream's ops stands for which instruction, generated from the installed dialect.

namespace spvrt::dialect {

/// How an op holds operands of its instruction.
enum class ArgumentKind : uint8_t {
  Value,
  /// An optional or variadic operand. An op has at most one.
  Values,
  /// An attribute for a literal enumerant or mask.
  Enum,
  /// An attribute for the id of a 32-bit unsigned constant, such as a scope.
  EnumId,
  Integer,
  Integers,
  Type,
};

/// Converts between SPIR-V's numbers and the attribute of one enumeration.
struct EnumCodec {
  /// Null if upstream does not know the value.
  mlir::Attribute (*make)(mlir::MLIRContext *, uint32_t);
  uint32_t (*read)(mlir::Attribute);
};

struct UpstreamArgument {
  std::string_view name;
  ArgumentKind kind;
  const EnumCodec *codec;
};

struct UpstreamOp {
  std::string_view name;
  /// The prefix of its instruction set.
  std::string_view prefix;
  uint32_t opcode;
  /// Whether the op's text parses back to the same op.
  bool printsFaithfully;
  /// Whether that still holds with attributes that are not its own.
  bool keepsAttributes;
  /// In the order of the instruction's operands.
  std::span<const UpstreamArgument> arguments;
};

/// The op for an instruction, or null.
const UpstreamOp *findUpstreamOp(const binary::InstructionSpec &spec);
const UpstreamOp *findUpstreamOp(llvm::StringRef name);

/// The instruction that an op stands for, whether it is upstream's or ours; if any.
GrammarOp instructionOf(mlir::Operation *op);

} // namespace spvrt::dialect
