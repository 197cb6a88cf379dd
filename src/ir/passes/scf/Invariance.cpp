#include "ir/passes/scf/Invariance.h"

#include "ir/dialect/UpstreamOps.h"
#include "ir/passes/scf/Form.h"
#include "ir/passes/scf/Lifter.h"

#include <spirv/unified1/spirv.hpp11>

namespace spvrt::scf {
namespace {

using mlir::Operation;
using mlir::Value;

/// A pointer, as the one that it starts from and the indices that lead on from there.
struct AccessPath {
  Value root;
  llvm::SmallVector<Value> indices;

  explicit AccessPath(Value pointer) : root(pointer) {
    while (auto chain = root.getDefiningOp<spirv::AccessChainOp>()) {
      indices.insert(indices.begin(), chain.getIndices().begin(), chain.getIndices().end());
      root = chain.getBasePtr();
    }
  }
  spirv::PointerType type() const { return mlir::cast<spirv::PointerType>(root.getType()); }
};

/// OpNop for what is no core instruction.
spv::Op opcodeOf(dialect::GrammarOp instruction) {
  bool isCore = instruction && instruction.set == &binary::coreSet();
  return isCore ? spv::Op(instruction.spec->opcode) : spv::Op::OpNop;
}

constexpr std::array kSizes{"NumWorkgroups", "WorkgroupSize", "SubgroupSize", "NumSubgroups"};
/// Other built-ins, such as HelperInvocation and RayTmax, can change during an invocation.
constexpr std::array kPositions{"WorkgroupId",          "LocalInvocationId", "GlobalInvocationId",
                                "LocalInvocationIndex", "FragCoord",         "VertexIndex",
                                "InstanceIndex"};

bool hasMemberWith(spirv::StructType type, spirv::Decoration decoration,
                   const std::optional<llvm::APInt> &only = {}) {
  llvm::SmallVector<spirv::StructType::MemberDecorationInfo> all;
  type.getMemberDecorations(all);
  return llvm::any_of(all, [&](const auto &each) {
    return each.decoration == decoration && (!only || *only == each.memberIndex);
  });
}

/// Whether anything in `loop` may write through `pointer`, or anything at all lets it escape.
bool mayBeWritten(Value pointer, Operation *loop) {
  return llvm::any_of(pointer.getUses(), [&](mlir::OpOperand &use) {
    Operation *user = use.getOwner();
    if (mlir::isa<spirv::AccessChainOp>(user))
      return mayBeWritten(user->getResult(0), loop);
    bool staysPut =
        mlir::isa<spirv::FunctionCallOp, spirv::StoreOp>(user) &&
        (mlir::isa<spirv::StoreOp>(user) ? use.getOperandNumber() == 0
                                         : llvm::all_of(user->getResultTypes(), isData));
    return !mlir::isa<spirv::LoadOp>(user) && (!staysPut || loop->isAncestor(user));
  });
}

} // namespace

spirv::GlobalVariableOp Invariance::variableOf(Operation *op) {
  auto load = mlir::dyn_cast<spirv::LoadOp>(op);
  if (!load || load.getMemoryAccess() || !isData(load.getType()))
    return {};
  auto address = AccessPath(load.getPtr()).root.getDefiningOp<spirv::AddressOfOp>();
  return address ? symbols.lookupNearestSymbolFrom<spirv::GlobalVariableOp>(
                       op, address.getVariableAttr())
                 : nullptr;
}

bool Invariance::loadsReadOnly(Operation *op) {
  using enum spirv::Decoration;
  spirv::GlobalVariableOp variable = variableOf(op);
  if (!variable || variable->hasAttr("volatile") || variable->hasAttr("coherent") ||
      variable->hasAttr("aliased"))
    return false;
  AccessPath place(op->getOperand(0));
  spirv::StorageClass storage = place.type().getStorageClass();
  auto block = mlir::dyn_cast<spirv::StructType>(place.type().getPointeeType());
  if (storage == spirv::StorageClass::Input) {
    std::optional<llvm::StringRef> builtIn = variable.getBuiltIn();
    return builtIn
               ? llvm::is_contained(kSizes, *builtIn) || llvm::is_contained(kPositions, *builtIn)
               : !block || !hasMemberWith(block, BuiltIn);
  }
  if (!block || hasMemberWith(block, Volatile) || hasMemberWith(block, Coherent))
    return false;
  if (storage == spirv::StorageClass::PushConstant ||
      (storage == spirv::StorageClass::Uniform && block.hasDecoration(Block)))
    return true;
  return (storage == spirv::StorageClass::Uniform ||
          storage == spirv::StorageClass::StorageBuffer) &&
         (variable->hasAttr("non_writable") ||
          (!place.indices.empty() &&
           hasMemberWith(block, NonWritable, constantOf(place.indices.front()))));
}

bool Invariance::isSafeToHoist(Operation *op) {
  if (!loadsReadOnly(op))
    return false;
  AccessPath place(op->getOperand(0));
  mlir::Type type = place.type().getPointeeType();
  for (Value index : place.indices) {
    auto composite = mlir::dyn_cast<spirv::CompositeType>(type);
    std::optional<llvm::APInt> position = constantOf(index);
    if (!position ||
        !mlir::isa<spirv::StructType, spirv::ArrayType, spirv::MatrixType, mlir::VectorType>(
            type) ||
        position->uge(composite.getNumElements()))
      return false;
    type = composite.getElementType(position->getZExtValue());
  }
  return true;
}

bool Invariance::isSizeOfDispatch(Value value) {
  using enum spv::Op;
  constexpr std::array kCombinations{OpIAdd, OpIMul, OpBitcast, OpCompositeExtract,
                                     OpShiftLeftLogical};
  // A list with a limit, since a long chain of sums is no size, and must not overflow the stack.
  constexpr size_t kMostOps = 32;
  llvm::SmallSetVector<Value, 8> parts;
  parts.insert(value);
  for (size_t next = 0; next < parts.size(); ++next) {
    Operation *op = parts[next].getDefiningOp();
    if (!op || next == kMostOps)
      return false;
    if (std::optional<llvm::APInt> bits = constantOf(parts[next])) {
      if (bits->isNegative())
        return false;
    } else if (dialect::GrammarOp instruction = dialect::instructionOf(op);
               llvm::is_contained(kCombinations, opcodeOf(instruction))) {
      parts.insert_range(op->getOperands());
    } else if (!mlir::isa<spirv::ReferenceOfOp>(op) && !dialect::hasName(op, dialect::kRefOp) &&
               !(isSafeToHoist(op) &&
                 llvm::is_contained(kSizes, variableOf(op).getBuiltIn().value_or("")))) {
      return false;
    }
  }
  return true;
}

bool Invariance::repeats(Operation *op, Operation *loop) {
  if (auto load = mlir::dyn_cast<spirv::LoadOp>(op)) {
    AccessPath place(load.getPtr());
    if (load.getMemoryAccess() || place.type().getStorageClass() != spirv::StorageClass::Function)
      return loadsReadOnly(op);
    if (place.root.getDefiningOp<spirv::VariableOp>())
      return !mayBeWritten(place.root, loop);
    // Two parameters may point at the same variable.
    mlir::ValueRange parameters = loop->getParentOfType<spirv::FuncOp>().getArguments();
    return llvm::is_contained(parameters, place.root) && llvm::none_of(parameters, [&](Value each) {
             return mlir::isa<spirv::PointerType>(each.getType()) && mayBeWritten(each, loop);
           });
  }
  dialect::GrammarOp instruction = dialect::instructionOf(op);
  return instruction &&
         (instruction.spec->isPure || opcodeOf(instruction) == spv::Op::OpArrayLength);
}

void hoistWithOperands(Value value, Operation *loop) {
  if (!isInside(value, loop))
    return;
  Operation *op = value.getDefiningOp();
  for (Value operand : op->getOperands())
    hoistWithOperands(operand, loop);
  op->moveBefore(loop);
}

} // namespace spvrt::scf
