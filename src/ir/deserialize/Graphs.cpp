// The graphs of SPV_ARM_graph as upstream's ops. They are first imported as runs of generic ops,
// which remain where upstream's would not export to the same instructions.

#include "ir/deserialize/ModuleImporter.h"

namespace spvrt::importer {
namespace {

bool is(const Instruction &instruction, std::string_view name) {
  return instruction.spec->name == name;
}

/// From OpGraphARM to before OpGraphEndARM.
using Graph = std::span<const Instruction>;

class GraphRaiser {
public:
  GraphRaiser(ModuleImporter &importer, spirv::ModuleOp module)
      : importer(importer), module(module) {}

  void run() {
    const Instruction *begin = nullptr;
    for (const Instruction &each : importer.source.instructions()) {
      if (is(each, "GraphARM"))
        begin = &each;
      else if (is(each, "GraphEndARM") && begin)
        graphs.emplace_back(std::exchange(begin, nullptr), &each);
      else if (is(each, "GraphEntryPointARM") &&
               !entries.try_emplace(each.operand(0), &each).second)
        return;
      else if (is(each, "GraphConstantARM") || is(each, "TypeGraphARM"))
        declarations.push_back(&each);
    }
    if (begin || !llvm::all_of(graphs, [&](Graph graph) { return fits(graph); }) ||
        !llvm::all_of(declarations,
                      [&](auto *each) { return isPlain(*each) && used.contains(each->result); }) ||
        std::cmp_not_equal(
            llvm::count_if(graphs, [&](Graph graph) { return entries.contains(graph[0].result); }),
            entries.size()))
      return;

    // The generic ops of graphs and their entry points, which have no id to be found by.
    llvm::SmallVector<mlir::Operation *> generic;
    for (mlir::Operation &op : *module.getBody())
      if (llvm::is_contained(
              {"spirv.x.GraphEntryPointARM", "spirv.x.GraphSetOutputARM", "spirv.x.GraphEndARM"},
              op.getName().getStringRef()))
        generic.push_back(&op);
    for (Graph graph : graphs) {
      raise(graph);
      for (const Instruction &each : graph)
        if (each.result != 0)
          generic.push_back(opOf(each.result));
    }
    for (const Instruction *each : declarations)
      generic.push_back(opOf(each->result));
    for (mlir::Operation *op : generic)
      op->erase();
  }

private:
  mlir::Operation *opOf(Id id) const { return importer.globals[id].op; }
  mlir::Type typeOf(Id value) const {
    return importer.globals[importer.definition(value).type].type;
  }
  bool isPlain(const Instruction &each) const {
    return !importer.hasLine(each) && (each.result == 0 || !importer.isAnnotated(each.result));
  }
  bool isValue(Graph graph, Id id) const {
    const Instruction &definition = importer.definition(id);
    return (&definition > graph.data() && &definition <= &graph.back()) ||
           is(definition, "GraphConstantARM");
  }
  bool isTensor(Id type) const {
    return mlir::isa_and_nonnull<spirv::TensorArmType>(importer.globals[type].type);
  }

  /// It reads each input and sets each output once, whole and in order, and all those are tensors.
  bool fits(Graph graph) {
    const Instruction &type = importer.definition(graph[0].type);
    if (!is(type, "TypeGraphARM") || importer.hasLine(graph[0]) ||
        type.operand(0) >= type.operands.size() - 1)
      return false;
    used.insert(type.result);
    size_t inputs = type.operand(0), outputs = type.operands.size() - 1 - inputs;
    Graph body = graph.subspan(1);
    if (body.size() < inputs + outputs)
      return false;
    for (auto [index, each] : llvm::enumerate(body)) {
      size_t output = index + outputs - body.size();
      for (size_t i = 0; i < each.operands.size(); ++i)
        if (Id id = each.operand(i); each.operands[i].isId() && isValue(graph, id)) {
          used.insert(id);
          if (&importer.definition(id) >= &each || !isTensor(importer.definition(id).type))
            return false;
        }
      bool isInOrder =
          index < inputs ? is(each, "GraphInputARM") && each.operands.size() == 1 &&
                               importer.unsignedConstant(each.operand(0)) == index &&
                               each.type == type.operand(1 + index) && isTensor(each.type)
          : output < outputs
              ? is(each, "GraphSetOutputARM") && each.operands.size() == 2 &&
                    importer.unsignedConstant(each.operand(1)) == output &&
                    isValue(graph, each.operand(0)) &&
                    importer.definition(each.operand(0)).type == type.operand(1 + inputs + output)
              : each.isExtInst() && isTensor(each.type);
      if (!isInOrder || !isPlain(each))
        return false;
    }
    const Instruction *entry = entries.lookup(graph[0].result);
    if (!entry)
      return true;
    // The entry point takes its name from the graph's symbol.
    mlir::Operation *namesake = mlir::SymbolTable::lookupSymbolIn(module, entry->string(1));
    return !entry->string(1).empty() && (!namesake || namesake == opOf(graph[0].result)) &&
           names.insert(entry->string(1)).second &&
           entry->operands.size() == 2 + inputs + outputs &&
           llvm::all_of(llvm::seq<size_t>(2, entry->operands.size()), [&](size_t i) {
             return mlir::isa_and_nonnull<spirv::GlobalVariableOp>(opOf(entry->operand(i)));
           });
  }

  void raise(Graph graph) {
    mlir::OpBuilder builder = mlir::OpBuilder::atBlockEnd(module.getBody());
    mlir::Location nowhere = importer.nowhere;
    const Instruction &type = importer.definition(graph[0].type),
                      *entry = entries.lookup(graph[0].result);
    llvm::SmallVector<mlir::Type> types;
    for (size_t i = 1; i < type.operands.size(); ++i)
      types.push_back(importer.globals[type.operand(i)].type);
    llvm::ArrayRef<mlir::Type> inputs = llvm::ArrayRef(types).take_front(type.operand(0));
    llvm::StringRef name =
        entry ? llvm::StringRef(entry->string(1)) : importer.symbolOf(graph[0].result).getValue();
    auto op = spirv::GraphARMOp::create(
        builder, nowhere, name,
        builder.getType<mlir::GraphType>(inputs, llvm::ArrayRef(types).drop_front(inputs.size())),
        llvm::ArrayRef<mlir::NamedAttribute>(), entry != nullptr);
    importer.annotate(op, graph[0].result, name);
    if (entry) {
      mlir::OpBuilder before(op);
      spirv::GraphEntryPointARMOp::create(before, nowhere, op, importer.operandsOf(*entry, 2).args);
    }

    mlir::Block *body = op.addEntryBlock();
    builder.setInsertionPointToEnd(body);
    llvm::DenseMap<Id, mlir::Value> values;
    auto valueOf = [&](Id id) -> mlir::Value {
      if (const Instruction &constant = importer.definition(id);
          is(constant, "GraphConstantARM") && !values.contains(id))
        values[id] =
            spirv::GraphConstantARMOp::create(builder, nowhere, typeOf(id), constant.operand(0));
      return values.lookup(id);
    };
    llvm::SmallVector<mlir::Value> outputs;
    for (auto [index, each] : llvm::enumerate(graph.subspan(1))) {
      if (index < inputs.size()) {
        values[each.result] = body->getArgument(index);
      } else if (each.result == 0) {
        outputs.push_back(valueOf(each.operand(0)));
      } else {
        mlir::OperationState state = importer.extensionState(each, valueOf);
        state.addTypes(typeOf(each.result));
        values[each.result] = builder.create(state)->getResult(0);
      }
    }
    spirv::GraphOutputsARMOp::create(builder, nowhere, outputs);
  }

  ModuleImporter &importer;
  spirv::ModuleOp module;
  llvm::SmallVector<Graph> graphs;
  llvm::DenseMap<Id, const Instruction *> entries;
  /// The types of graphs, and the constants that the host gives them.
  llvm::SmallVector<const Instruction *> declarations;
  llvm::DenseSet<Id> used;
  llvm::StringSet<> names;
};

} // namespace

void ModuleImporter::raiseGraphs(spirv::ModuleOp module) { GraphRaiser(*this, module).run(); }

} // namespace spvrt::importer
