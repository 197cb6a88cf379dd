// Ops that stand for one instruction, upstream's and ours.

#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {

using dialect::ArgumentKind;

namespace {

void appendUpstream(ModuleExporter &module, Operands &out, mlir::Operation *op,
                    const dialect::UpstreamOp &upstream, IdLookup idOf) {
  size_t spare = op->getNumOperands() - llvm::count_if(upstream.arguments, [](const auto &each) {
                   return each.kind == ArgumentKind::Value;
                 });
  size_t next = 0;
  // An absent mask must be written as None where a later one is present.
  size_t absentMasks = 0;
  for (const dialect::UpstreamArgument &argument : upstream.arguments) {
    if (argument.kind == ArgumentKind::Value || argument.kind == ArgumentKind::Values) {
      for (size_t left = argument.kind == ArgumentKind::Value ? 1 : spare; left != 0; --left)
        out.push_back(idOf(op->getOperand(next++)));
      continue;
    }
    mlir::Attribute attr = op->getAttr(argument.name);
    if (!attr) {
      absentMasks += argument.kind == ArgumentKind::Enum;
    } else if (argument.kind == ArgumentKind::Enum) {
      out.append(std::exchange(absentMasks, 0), 0);
      out.push_back(argument.codec->read(attr));
    } else if (argument.kind == ArgumentKind::EnumId) {
      out.push_back(module.unsignedId(argument.codec->read(attr)));
    } else if (argument.kind == ArgumentKind::Type) {
      out.push_back(module.reference(attr));
    } else if (auto list = mlir::dyn_cast<mlir::ArrayAttr>(attr)) {
      for (mlir::Attribute each : list)
        module.appendNumber(out, each);
    } else {
      module.appendNumber(out, attr);
    }
  }
  // Upstream's op leaves this operand to its result type.
  if (auto cast = mlir::dyn_cast<spirv::GenericCastToPtrExplicitOp>(op))
    out.push_back(word(mlir::cast<spirv::PointerType>(cast.getType()).getStorageClass()));
}

} // namespace

const Meaning &ModuleExporter::meaningOf(mlir::Operation *op) {
  auto [entry, added] = meanings.try_emplace(op->getName());
  Meaning &meaning = entry->second;
  if (added) {
    meaning.instruction = dialect::instructionOf(op);
    meaning.upstream = dialect::findUpstreamOp(op->getName().getStringRef());
    if (meaning.upstream) {
      auto isValue = [](const auto &argument) { return argument.kind == ArgumentKind::Value; };
      meaning.isPlain = meaning.instruction && !meaning.instruction.isExtended() &&
                        llvm::all_of(meaning.upstream->arguments, isValue) &&
                        !mlir::isa<spirv::GenericCastToPtrExplicitOp>(op);
    }
  }
  return meaning;
}

llvm::ArrayRef<mlir::Attribute> ModuleExporter::argsOf(mlir::Operation *op,
                                                       llvm::StringRef name) const {
  mlir::Attribute attr = op->getAttr(name);
  if (!attr)
    return {};
  auto list = mlir::dyn_cast<mlir::ArrayAttr>(attr);
  return (list ? list : required<mlir::ArrayAttr>(op, name)).getValue();
}

spv::Op ModuleExporter::appendInstruction(Operands &out, mlir::Operation *op, IdLookup idOf) {
  const Meaning &meaning = meaningOf(op);
  dialect::GrammarOp instruction = meaning.instruction;
  const dialect::UpstreamOp *upstream = meaning.upstream;
  if (!instruction)
    fail("is not an instruction of the SPIR-V grammar, version " +
         llvm::Twine(binary::grammarVersion()));
  if (op->getNumRegions() != 0 || op->getNumSuccessors() != 0)
    fail("cannot have regions or successors");

  std::span<const binary::OperandSpec> specs = instruction.spec->operands;
  if (instruction.isExtended()) {
    out.append({importId(*instruction.set), instruction.spec->opcode});
    // Any number of ids, like the arguments of a call, whatever the set's grammar lists.
    if (binary::isNonSemanticSet(instruction.set->name))
      specs = binary::coreSet().find(word(spv::Op::OpFunctionCall))->operands.last(1);
  }
  if (upstream)
    appendUpstream(*this, out, op, *upstream, idOf);
  else
    appendOperands(out, specs, argsOf(op), op->getOperands(), idOf);
  return instruction.isExtended() ? spv::Op::OpExtInst
                                  : static_cast<spv::Op>(instruction.spec->opcode);
}

} // namespace spvrt::exporter
