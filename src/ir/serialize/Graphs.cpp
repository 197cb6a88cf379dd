// Upstream's ops for SPV_ARM_graph. A graph that they cannot hold is a run of `spirv.x.*` ops
// instead.

#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {

void ModuleExporter::exportGraphEntryPoint(spirv::GraphEntryPointARMOp entry) {
  Operands operands{reference(entry.getFnAttr())};
  appendString(operands, entry.getFn());
  for (mlir::Attribute variable : entry.getInterface())
    operands.push_back(reference(variable));
  emit(Section::GraphEntryPoints, opcodeNamed(*this, "GraphEntryPointARM"), operands);
}

void ModuleExporter::exportGraph(spirv::GraphARMOp graph, Id id) {
  if (!graph.getBody().hasOneBlock())
    fail("needs a body of one block");
  auto emitNamed = [&](llvm::StringRef name, llvm::ArrayRef<uint32_t> operands) {
    emit(Section::Graphs, opcodeNamed(*this, name), operands);
  };
  Operands signature{graph.getFunctionType().getNumInputs()};
  for (mlir::TypeRange side : {graph.getArgumentTypes(), graph.getResultTypes()})
    for (mlir::Type type : side)
      signature.push_back(typeId(type));
  emitNamed("GraphARM", {declare(opcodeNamed(*this, "TypeGraphARM"), signature, 0, nullptr), id});
  annotate(id, graph->getDiscardableAttrDictionary(), graph.getSymName());

  llvm::DenseMap<mlir::Value, Id> ids;
  for (mlir::BlockArgument input : graph.getArguments())
    emitNamed("GraphInputARM",
              {typeId(input.getType()), ids[input] = freshId(), unsignedId(input.getArgNumber())});
  for (mlir::Operation &op : graph.getBody().front()) {
    current = &op;
    if (auto constant = mlir::dyn_cast<spirv::ConstantOp>(op)) {
      ids[constant] = constantId(constant.getValue(), constant.getType());
    } else if (auto outside = mlir::dyn_cast<spirv::GraphConstantARMOp>(op)) {
      ids[outside] = declare(opcodeNamed(*this, "GraphConstantARM"),
                             {typeId(outside.getType()), outside.getGraphConstantId()}, 1, nullptr);
    } else if (mlir::isa<spirv::GraphOutputsARMOp>(op)) {
      for (mlir::OpOperand &output : op.getOpOperands())
        emitNamed("GraphSetOutputARM", {ids[output.get()], unsignedId(output.getOperandNumber())});
    } else {
      if (op.getNumResults() != 1)
        fail("needs one result, to stand in a graph");
      Operands operands{typeId(op.getResult(0).getType()), ids[op.getResult(0)] = freshId()};
      spv::Op opcode =
          appendInstruction(operands, &op, [&](mlir::Value value) { return ids.lookup(value); });
      emit(Section::Graphs, opcode, operands);
    }
  }
  emitNamed("GraphEndARM", {});
}

} // namespace spvrt::exporter
