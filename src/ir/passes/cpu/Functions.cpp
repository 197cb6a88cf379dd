// Functions and their control flow. Every value is replaced by its scalars.

#include "ir/dialect/UpstreamOps.h"
#include "ir/flatten/FlatFunction.h"
#include "ir/passes/cpu/Scalarizer.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace spvrt::cpu {

using dialect::hasName;

llvm::SmallVector<Type> Scalarizer::flatten(mlir::TypeRange types) {
  llvm::SmallVector<Type> result;
  for (Type type : types)
    result.append(type.isIndex() ? llvm::SmallVector<Type>{type} : scalarTypes(shapeOf(type)));
  return result;
}

Scalars Scalarizer::flatten(mlir::ValueRange sources) {
  Scalars result;
  for (Value source : sources) {
    // A constant is made at each use, so that one of a type that the CPU lacks matters only there.
    Operation *op = source.getDefiningOp();
    if (auto known = values.find(source); known != values.end())
      result.append(known->second);
    else if (auto plain = mlir::dyn_cast_or_null<spirv::ConstantOp>(op))
      result.append(constant(plain.getValue(), plain.getType()).scalars);
    else if (op && llvm::hasSingleElement(op->getAttrs()) &&
             mlir::isa<mlir::FlatSymbolRefAttr>(op->getAttrs()[0].getValue()))
      result.append(constant(op->getAttrs()[0].getValue()).scalars);
    else if (mlir::isa_and_nonnull<spirv::UndefOp>(op) || hasName(op, dialect::kRecallOp))
      result.append(filled(shapeOf(source.getType()), true));
    else
      refuse("uses a value that the CPU cannot compute");
  }
  return result;
}

void Scalarizer::bind(mlir::ValueRange sources, mlir::ValueRange scalars) {
  for (Value source : sources) {
    size_t count = source.getType().isIndex() ? 1 : shapeOf(source.getType()).scalars;
    values[source] = scalars.take_front(count);
    scalars = scalars.drop_front(count);
  }
}

mlir::func::FuncOp Scalarizer::functionFor(spirv::FuncOp source) {
  mlir::func::FuncOp &function = functions[source];
  if (function)
    return function;
  if (source.isExternal())
    refuse("calls a function that has no body");
  // The name must suit C++. In a shader it must also be none of its library's.
  std::string name = prologue ? "fn" + std::to_string(functions.size()) + "_" : "";
  for (char c : source.getSymName().split('(').first)
    name += llvm::isAlnum(c) ? c : '_';
  auto type = builder.getFunctionType(flatten(mlir::TypeRange(source.getArgumentTypes())),
                                      flatten(mlir::TypeRange(source.getResultTypes())));
  mlir::OpBuilder before(prologue ? prologue->getParentOp() : lifted);
  pending.push_back(source);
  function = mlir::func::FuncOp::create(before, source.getLoc(), name, type);
  if (prologue)
    function.setPrivate();
  return function;
}

void Scalarizer::lowerPending() {
  while (!pending.empty()) {
    spirv::FuncOp source = pending.pop_back_val();
    lowerBlock(source.front(), *functions[source].addEntryBlock());
  }
}

void Scalarizer::lowerBlock(mlir::Block &source, mlir::Block &target) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&target);
  bind(source.getArguments(), target.getArguments());
  for (Operation &op : source) {
    current = &op;
    builder.setLoc(op.getLoc());
    if (mlir::isa<spirv::ReturnOp, spirv::ReturnValueOp>(op))
      mlir::func::ReturnOp::create(builder, flatten(mlir::ValueRange(op.getOperands())));
    else if (op.getName().getDialectNamespace() != "spirv")
      lowerRegionOp(&op);
    else
      lowerOp(&op);
  }
}

/// An op of scf or arith stays what it is, with scalars for operands, results and block arguments.
void Scalarizer::lowerRegionOp(Operation *op) {
  mlir::OperationState state(op->getLoc(), op->getName(),
                             flatten(mlir::ValueRange(op->getOperands())),
                             flatten(mlir::TypeRange(op->getResultTypes())), op->getAttrs());
  for (unsigned i = 0; i < op->getNumRegions(); ++i)
    state.addRegion();
  Operation *copy = builder.create(state);
  for (auto [from, to] : llvm::zip(op->getRegions(), copy->getRegions())) {
    if (from.empty())
      continue;
    for (Type type : flatten(mlir::TypeRange(from.getArgumentTypes())))
      (to.empty() ? to.emplaceBlock() : to.front()).addArgument(type, op->getLoc());
    lowerBlock(from.front(), to.empty() ? to.emplaceBlock() : to.front());
  }
  bind(op->getResults(), copy->getResults());
}

Instruction Scalarizer::decode(Operation *op) {
  llvm::StringRef opName = op->getName().getStringRef();
  dialect::GrammarOp meaning = dialect::findExtensionOp(opName);
  if (const dialect::UpstreamOp *upstream = dialect::findUpstreamOp(opName)) {
    meaning.set = dialect::setWithPrefix(upstream->prefix);
    meaning.spec = meaning.set->find(upstream->opcode);
  }
  if (!meaning)
    refuse("is not supported on the CPU");
  Instruction instruction{
      dialect::extensionOpName(meaning).substr(dialect::kExtensionPrefix.size())};
  if (op->getNumResults() == 1)
    instruction.result = &shapeOf(op->getResult(0).getType());
  for (Value operand : op->getOperands()) {
    const Shape *shape = &shapeOf(operand.getType());
    instruction.operands.push_back(flatten(mlir::ValueRange(operand)));
    instruction.shapes.push_back(
        shape->pointee ? pointees.lookup_or(operand, &shapeOf(shape->pointee)) : shape);
  }
  for (llvm::StringRef name :
       {dialect::kArgsAttr, llvm::StringLiteral("indices"), llvm::StringLiteral("components")})
    for (mlir::Attribute each : argsOf(op, name))
      if (mlir::isa<mlir::IntegerAttr>(each))
        instruction.literals.push_back(integerOf(each));
  // The stride of a pointer belongs to its type, not to what it points at.
  if (llvm::StringRef(instruction.name).ends_with("PtrAccessChain"))
    instruction.literals = {static_cast<uint32_t>(shapeOf(op->getOperand(0).getType()).stride)};
  return instruction;
}

void Scalarizer::lowerOp(Operation *op) {
  llvm::StringRef name = op->getName().getStringRef();
  dialect::GrammarOp extension = dialect::findExtensionOp(name);
  bool hasNoEffect = extension && (dialect::isDebugInfoSet(*extension.set) ||
                                   binary::isNonSemanticSet(extension.set->name));
  if (hasNoEffect || flow::isGlobalValue(op) || name == dialect::kAnnotateOp ||
      name == dialect::kLabelOp || name == "spirv.x.Nop" || name == "spirv.KHR.AssumeTrue" ||
      (name == "spirv.x.ExtInst" && op->use_empty() &&
       binary::isNonSemanticSet(
           mlir::cast<mlir::StringAttr>(
               argsOf(
                   symbols.lookup(mlir::cast<mlir::FlatSymbolRefAttr>(argsOf(op)[0]).getAttr()))[0])
               .getValue())))
    return;
  if (name == dialect::kExitOp) {
    if (op->getNumOperands() != 0)
      refuse("returns an opaque value from several places");
    builder.call("spvUnreachable", {});
    return;
  }
  if (auto call = mlir::dyn_cast<spirv::FunctionCallOp>(op)) {
    mlir::func::FuncOp callee = functionFor(symbols.lookup<spirv::FuncOp>(call.getCallee()));
    return bind(op->getResults(), mlir::func::CallOp::create(
                                      builder, callee, flatten(mlir::ValueRange(op->getOperands())))
                                      .getResults());
  }

  Instruction instruction = decode(op);
  const Shape *pointee = nullptr;
  std::optional<Scalars> result = access(instruction, pointee);
  if (!result)
    result = compute(instruction);
  if (instruction.name == "CopyObject" && instruction.result->pointee)
    pointee = instruction.shapes[0];
  if (pointee)
    pointees[op->getResult(0)] = pointee;
  bind(op->getResults(), *result);
}

} // namespace spvrt::cpu
