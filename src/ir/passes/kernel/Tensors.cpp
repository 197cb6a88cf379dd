#include "ir/passes/kernel/Tensors.h"

#include "ir/passes/kernel/Memory.h"
#include "ir/passes/kernel/Retype.h"
#include "ir/passes/kernel/Term.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/UB/IR/UBOps.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;
using Values = SmallVector<Value>;
using Position = SmallVector<int64_t>;

/// Each op on a tensor becomes one for each element. Tables have no such limit.
constexpr int64_t kMostElements = 4096;

Type flattened(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? VectorType::get(tensor.getNumElements(), tensor.getElementType()) : type;
}

ArrayRef<int64_t> shapeOf(Value tensor) { return cast<ShapedType>(tensor.getType()).getShape(); }

DenseElementsAttr constantOf(Value tensor) {
  auto constant = tensor.getDefiningOp<arith::ConstantOp>();
  return constant ? denseOf(constant.getValue()) : nullptr;
}

WalkResult checkTypes(Operation *op) {
  if (auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
      kernel && kernel.isKernel() &&
      llvm::any_of(kernel.getArgumentTypes(), llvm::IsaPred<TensorType>))
    return op->emitOpError("takes a tensor, but a kernel's buffers must be memrefs");
  for (Type type : typesOf(op))
    if (auto tensor = dyn_cast<TensorType>(type);
        tensor && (!tensor.hasStaticShape() || tensor.getNumElements() == 0 ||
                   !tensor.getElementType().isIntOrIndexOrFloat()))
      return op->emitOpError("uses ")
             << type << ", but a tensor needs a static shape, and numbers as its elements";
  return WalkResult::advance();
}

/// Replaces one op on tensors by ops on the vectors that those are going to be.
class Flattener {
public:
  Flattener(Operation *op, SymbolTable &symbols, DenseMap<Attribute, memref::GlobalOp> &tables)
      : op(op), builder(op->getLoc(), op), symbols(symbols), tables(tables) {}

  LogicalResult run() {
    if (!isa<arith::ConstantOp, tensor::ExtractOp, tensor::DimOp>(op))
      for (Type type : typesOf(op))
        if (isa<TensorType>(type) && cast<TensorType>(type).getNumElements() > kMostElements)
          return op->emitOpError("computes with a tensor of more than ")
                 << kMostElements << " elements, which belongs in a memref";
    if (!isa_and_nonnull<tensor::TensorDialect>(op->getDialect()) &&
        !isa<arith::ConstantOp, VectorTransferOpInterface, vector::GatherOp, vector::ScatterOp>(op))
      return success(); // Elementwise ops, loops and calls take vectors as they are.
    Value result = compute();
    if (!result)
      return op->emitOpError("has no lowering in this form, so bufferize it first");
    op->getResult(0).replaceAllUsesWith(
        castUntilRetyped(builder, result, op->getResult(0).getType()));
    op->erase();
    return success();
  }

  /// The ops that have been copied out of the op's body, and are still to be replaced.
  SmallVector<Operation *> copies;

private:
  Value compute() {
    using namespace tensor;
    Type type = op->getNumResults() == 1 ? flattened(op->getResult(0).getType()) : nullptr;
    return TypeSwitch<Operation *, Value>(op)
        .Case([&](arith::ConstantOp constant) -> Value {
          DenseElementsAttr contents = denseOf(constant.getValue());
          if (!contents)
            return nullptr;
          return arith::ConstantOp::create(builder, contents.reshape(cast<ShapedType>(type)));
        })
        .Case([&](EmptyOp) { return ub::PoisonOp::create(builder, type); })
        .Case([&](FromElementsOp) { return assemble(op->getOperands()); })
        .Case([&](SplatOp splat) {
          return vector::BroadcastOp::create(builder, type, splat.getInput());
        })
        .Case<CastOp, CollapseShapeOp, ExpandShapeOp, ReshapeOp>(
            [&](auto) { return flat(op->getOperand(0)); })
        .Case([&](BitcastOp) { return arith::BitcastOp::create(builder, type, flat(source())); })
        .Case([&](RankOp) { return number(shapeOf(source()).size()); })
        .Case([&](DimOp dim) {
          Term size(builder, number(0));
          for (auto [axis, each] : llvm::enumerate(shapeOf(source())))
            size = select(Term(builder, dim.getIndex()) == axis, each, size);
          return size;
        })
        .Case([&](ExtractOp extract) { return read(source(), extract.getIndices()); })
        .Case([&](InsertOp insert) {
          return write(insert.getScalar(), flat(insert.getDest()),
                       offsetOf(insert.getDest(), insert.getIndices()));
        })
        .Case([&](ExtractSliceOp slice) {
          return assemble(llvm::map_to_vector(
              indicesOf(slice), [&](const Values &indices) { return read(source(), indices); }));
        })
        .Case([&](InsertSliceOp slice) {
          Value whole = flat(slice.getDest());
          for (auto [element, indices] : llvm::zip(elementsOf(source()), indicesOf(slice)))
            whole = write(element, whole, offsetOf(slice.getDest(), indices));
          return whole;
        })
        .Case([&](ConcatOp concat) { return concatenate(concat); })
        .Case([&](GenerateOp generate) {
          return assemble(llvm::map_to_vector(positionsIn(shapeOf(generate)),
                                              [&](const Position &at) { return evaluate(at); }));
        })
        .Case([&](PadOp padding) { return pad(padding); })
        .Case<vector::TransferReadOp, vector::TransferWriteOp>(
            [&](auto transfer) { return throughMemory(transfer); })
        .Default(Value());
  }

  Value source() { return op->getOperand(0); }
  Value number(int64_t value) { return arith::ConstantIndexOp::create(builder, value); }
  Values numbers(ArrayRef<int64_t> values) {
    return llvm::map_to_vector(values, [&](int64_t each) { return number(each); });
  }
  Value flat(Value tensor) {
    return castUntilRetyped(builder, tensor, flattened(tensor.getType()));
  }
  Values elementsOf(Value tensor) {
    return Values(ArrayRef<Term>(Term(builder, flat(tensor)).elements()));
  }
  Value assemble(ValueRange elements) {
    return vector::FromElementsOp::create(builder, flattened(op->getResult(0).getType()), elements);
  }

  Value multiplyAdd(Value x, Value y, Value z) {
    return builder.createOrFold<arith::AddIOp>(builder.createOrFold<arith::MulIOp>(x, y), z);
  }

  /// A constant only if it is in bounds. Others may lie in code that never runs.
  OpFoldResult offsetOf(Value tensor, ValueRange indices) {
    int64_t count = ShapedType::getNumElements(shapeOf(tensor));
    Value offset = number(0);
    for (auto [index, size] : llvm::zip(count == 1 ? ValueRange() : indices, shapeOf(tensor)))
      offset = multiplyAdd(offset, number(size), index);
    std::optional<int64_t> known = getConstantIntValue(offset);
    return known && *known >= 0 && *known < count ? OpFoldResult(builder.getIndexAttr(*known))
                                                  : offset;
  }

  Value read(Value tensor, ValueRange indices) {
    OpFoldResult offset = offsetOf(tensor, indices);
    DenseElementsAttr contents = constantOf(tensor);
    if (!contents)
      return vector::ExtractOp::create(builder, flat(tensor), offset);
    if (isa<Attribute>(offset) || contents.isSplat())
      return arith::ConstantOp::create(
          builder,
          contents.getValues<TypedAttr>()[contents.isSplat() ? 0 : *getConstantIntValue(offset)]);
    memref::GlobalOp table = tableOf(contents);
    return memref::LoadOp::create(
        builder, memref::GetGlobalOp::create(builder, table.getType(), table.getSymName()),
        indices);
  }

  Value write(Value element, Value whole, OpFoldResult offset) {
    return vector::InsertOp::create(builder, element, whole, offset);
  }

  memref::GlobalOp tableOf(DenseElementsAttr contents) {
    memref::GlobalOp &table = tables[contents];
    if (!table) {
      OpBuilder detached(builder.getContext());
      auto type = MemRefType::get(contents.getType().getShape(), contents.getElementType());
      table = memref::GlobalOp::create(detached, op->getLoc(), "table",
                                       builder.getStringAttr("private"), type, contents,
                                       /*constant=*/true, /*alignment=*/nullptr);
      symbols.insert(table);
    }
    return table;
  }

  /// For each element of a slice, its indices in the whole.
  SmallVector<Values> indicesOf(OffsetSizeAndStrideOpInterface slice) {
    Values offsets =
        getValueOrCreateConstantIndexOp(builder, op->getLoc(), slice.getMixedOffsets());
    Values strides =
        getValueOrCreateConstantIndexOp(builder, op->getLoc(), slice.getMixedStrides());
    return llvm::map_to_vector(positionsIn(slice.getStaticSizes()), [&](const Position &position) {
      Values indices;
      for (auto [index, stride, offset] : llvm::zip(position, strides, offsets))
        indices.push_back(multiplyAdd(number(index), stride, offset));
      return indices;
    });
  }

  Value concatenate(tensor::ConcatOp concat) {
    Values elements(concat.getResultType().getNumElements());
    Position strides = computeStrides(shapeOf(concat));
    int64_t start = 0;
    for (Value part : concat.getInputs()) {
      for (auto [position, element] : llvm::zip(positionsIn(shapeOf(part)), elementsOf(part)))
        elements[start + linearize(position, strides)] = element;
      start += shapeOf(part)[concat.getDim()] * strides[concat.getDim()];
    }
    return assemble(elements);
  }

  /// What the op's body yields at one position.
  Value evaluate(ArrayRef<int64_t> position) {
    Block &body = op->getRegion(0).front();
    IRMapping mapping;
    mapping.map(body.getArguments(), numbers(position));
    for (Operation &each : body.without_terminator())
      copies.push_back(builder.clone(each, mapping));
    return mapping.lookupOrDefault(body.getTerminator()->getOperand(0));
  }

  Value pad(tensor::PadOp padding) {
    std::optional<Position> low = getConstantIntValues(padding.getMixedLowPad());
    if (!low)
      return nullptr;
    return assemble(llvm::map_to_vector(positionsIn(shapeOf(padding)), [&](const Position &at) {
      Position inner;
      for (auto [index, before, size] : llvm::zip(at, *low, shapeOf(source()))) {
        if (index < before || index - before >= size)
          return evaluate(at);
        inner.push_back(index - before);
      }
      return read(source(), numbers(inner));
    }));
  }

  /// Masks, padding and permutations are left to the lowering of transfers on memrefs.
  template <typename Transfer>
  Value throughMemory(Transfer transfer) {
    if (isa<vector::MaskOp>(op->getParentOp()))
      return nullptr;
    Value tensor = transfer.getBase();
    Value memory = memref::AllocaOp::create(
        builder, MemRefType::get(shapeOf(tensor), getElementTypeOrSelf(tensor)));
    SmallVector<Position> positions = positionsIn(shapeOf(tensor));
    for (auto [position, element] : llvm::zip(positions, elementsOf(tensor)))
      memref::StoreOp::create(builder, element, memory, numbers(position));
    bool isRead = isa<vector::TransferReadOp>(op);
    OperationState state(op->getLoc(), op->getName(), op->getOperands(),
                         isRead ? TypeRange(op->getResultTypes()) : TypeRange(), op->getAttrs());
    state.operands[transfer.getBaseMutable().getOperandNumber()] = memory;
    Operation *copy = static_cast<OpBuilder &>(builder).create(state);
    if (isRead)
      return copy->getResult(0);
    return assemble(llvm::map_to_vector(positions, [&](const Position &position) -> Value {
      return memref::LoadOp::create(builder, memory, numbers(position));
    }));
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
  SymbolTable &symbols;
  DenseMap<Attribute, memref::GlobalOp> &tables;
};

/// Adds the ops on tensors in and under `root`, but not those in bodies that are yet to be copied.
void addOpsOnTensors(Operation *root, SmallVectorImpl<Operation *> &ops) {
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (llvm::any_of(typesOf(op), llvm::IsaPred<TensorType>))
      ops.push_back(op);
    return isa<tensor::GenerateOp, tensor::PadOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
}

} // namespace

LogicalResult replaceTensors(Operation *module) {
  if (module->walk<WalkOrder::PreOrder>(checkTypes).wasInterrupted())
    return failure();
  SmallVector<Operation *> ops, constants;
  addOpsOnTensors(module, ops);
  if (ops.empty())
    return success();

  SymbolTable symbols(module);
  DenseMap<Attribute, memref::GlobalOp> tables;
  for (size_t next = 0; next < ops.size(); ++next) {
    if (isa<arith::ConstantOp>(ops[next])) { // Their users must still know them as constants.
      constants.push_back(ops[next]);
      continue;
    }
    Flattener flattener(ops[next], symbols, tables);
    if (failed(flattener.run()))
      return failure();
    for (Operation *copy : flattener.copies)
      addOpsOnTensors(copy, ops);
  }
  for (Operation *constant : constants)
    if (failed(Flattener(constant, symbols, tables).run()))
      return failure();
  retype(module, flattened);
  return success();
}

} // namespace spvrt::kernel
