#pragma once

#include "llvm/ADT/StringRef.h"

#include <cstdint>
#include <optional>

// The attributes and naming conventions of the imported form. docs/ir.md shows them in use.

namespace spvrt::dialect {

/// On the module: the version of this form. Modules without it were written by others.
constexpr llvm::StringLiteral kFormatAttr = "spvx.format";
constexpr int64_t kFormatVersion = 1;

/// A symbol or a struct identifier is the debug name, unless it starts with this.
constexpr llvm::StringLiteral kGeneratedPrefix = "spvx.";
/// The debug name, where no symbol or identifier spells it.
constexpr llvm::StringLiteral kNameAttr = "spvx.name";
/// There is no debug name, although the symbol looks like one.
constexpr llvm::StringLiteral kUnnamedAttr = "spvx.unnamed";
constexpr llvm::StringLiteral kMemberNamesAttr = "spvx.member_names";
/// Names and decorations without a shorter form: each an instruction, less its target.
/// Where it is present, upstream's `linkage_attributes` and `spirv.decoration` are not exported.
constexpr llvm::StringLiteral kAnnotationsAttr = "spvx.annotations";

/// On a declared array: the type of its length, if not i32.
constexpr llvm::StringLiteral kLengthTypeAttr = "spvx.length_type";
/// On a declared struct: pairs of a member's index and the stand-in that is its real type.
constexpr llvm::StringLiteral kMemberTypesAttr = "spvx.member_types";
/// On a global variable: an initializer that upstream's attribute cannot name.
constexpr llvm::StringLiteral kInitializerAttr = "spvx.initializer";
/// On a function: its type, if that is a stand-in.
constexpr llvm::StringLiteral kFunctionTypeAttr = "spvx.function_type";
/// On a function: the location of its OpFunctionEnd.
constexpr llvm::StringLiteral kEndAttr = "spvx.end";
/// On a function or a `spirv.mlir.merge`: a control mask that upstream cannot hold, with its
/// parameters.
constexpr llvm::StringLiteral kControlAttr = "spvx.control";

/// On a `spirv.mlir.merge`: how many of its first operands are the flags of early exits.
constexpr llvm::StringLiteral kExitsAttr = "spvx.exits";
/// On a `spirv.Branch`: the binary has no block for it, and edges go straight to its target.
constexpr llvm::StringLiteral kMadeUpAttr = "spvx.made_up";

/// On a debug instruction: it stands `"before"` the label of its block, or `"after"` the
/// terminator.
constexpr llvm::StringLiteral kOutsideAttr = "spvx.outside";

/// The attributes of `spirv.x.*` ops. `args` lists the instruction's operands, with `unit` for each
/// that is the op's next SSA operand; trailing `unit`s are left out.
constexpr llvm::StringLiteral kArgsAttr = "args";
constexpr llvm::StringLiteral kTypeAttr = "type";
constexpr llvm::StringLiteral kValueAttr = "value";
constexpr llvm::StringLiteral kSubjectAttr = "subject";
constexpr llvm::StringLiteral kSymbolAttr = "symbol";
constexpr llvm::StringLiteral kTagAttr = "tag";

/// Upstream's attribute for a decoration, such as `no_contraction`; empty if it has none.
llvm::StringRef attributeOfDecoration(uint32_t decoration);
std::optional<uint32_t> decorationOfAttribute(llvm::StringRef name);

} // namespace spvrt::dialect
