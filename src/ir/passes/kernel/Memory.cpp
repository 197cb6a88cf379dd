#include "ir/passes/kernel/Memory.h"

#include "ir/dialect/Attributes.h"
#include "ir/passes/kernel/Conversion.h"
#include "ir/passes/kernel/Launches.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/DialectResourceBlobManager.h"

namespace spvrt::kernel {
namespace {

using namespace mlir;

/// On a `memref.get_global`: the contents of its table.
constexpr StringLiteral kContentsAttr = "spvx.contents";

/// A variable that is assigned one constant, which drivers know from glslang's tables.
Value convertTable(memref::GetGlobalOp op, DenseElementsAttr contents, Type type,
                   OpBuilder &builder) {
  // For Vulkan, upstream wraps the array in a struct.
  Type pointee = cast<spirv::PointerType>(type).getPointeeType();
  auto block = dyn_cast<spirv::StructType>(pointee);
  auto array = cast<spirv::ArrayType>(block ? block.getElementType(0) : pointee);
  Type element = array.getElementType();
  if (array.getNumElements() != contents.getNumElements()) // Narrow integers are packed.
    return nullptr;
  auto elements = llvm::map_to_vector(contents.getValues<Attribute>(), [&](Attribute each) {
    auto whole = dyn_cast<IntegerAttr>(each);
    if (!whole && !element.isInteger())
      return each;
    APInt bits = whole ? whole.getValue() : cast<FloatAttr>(each).getValue().bitcastToAPInt();
    return Attribute(IntegerAttr::get(element, bits.zextOrTrunc(element.getIntOrFloatBitWidth())));
  });
  Location at = op.getLoc();
  Value variable =
      spirv::VariableOp::create(builder, at, type, spirv::StorageClass::Function, nullptr);
  Value first = spirv::ConstantOp::getZero(builder.getI32Type(), at, builder);
  Value member = block ? spirv::AccessChainOp::create(builder, at, variable, first) : variable;
  spirv::StoreOp::create(
      builder, at, member,
      spirv::ConstantOp::create(builder, at, array, builder.getArrayAttr(elements)));
  return variable;
}

bool isShared(MemRefType type) {
  auto space = dyn_cast_or_null<spirv::StorageClassAttr>(type.getMemorySpace());
  return space && space.getValue() == spirv::StorageClass::Workgroup;
}

struct SharedGlobal : OpConversionPattern<memref::GlobalOp> {
  using OpConversionPattern::OpConversionPattern;

  LogicalResult matchAndRewrite(memref::GlobalOp op, OpAdaptor /*adaptor*/,
                                ConversionPatternRewriter &rewriter) const override {
    Type type = getTypeConverter()->convertType(op.getType());
    if (!type || !isShared(op.getType()) || !(op.isExternal() || op.isUninitialized()))
      return failure();
    rewriter.replaceOpWithNewOp<spirv::GlobalVariableOp>(op, type, op.getSymName(), nullptr);
    return success();
  }
};

/// The outermost size of a buffer, where that alone is dynamic.
Value convertDim(memref::DimOp op, Value pointer, Type type, OpBuilder &builder) {
  auto memory = dyn_cast<MemRefType>(op.getSource().getType());
  std::optional<int64_t> axis = op.getConstantIndex();
  if (!memory || !axis || *axis < 0 || *axis >= memory.getRank())
    return nullptr;
  auto number = [&](int64_t value) {
    return spirv::ConstantOp::create(builder, op.getLoc(), type, IntegerAttr::get(type, value));
  };
  if (!memory.isDynamicDim(*axis))
    return number(memory.getDimSize(*axis));
  if (targetsOpenCl(op) || *axis != 0 || memory.getNumDynamicDims() != 1 ||
      !memory.getLayout().isIdentity())
    return nullptr;
  Attribute member = builder.getArrayAttr({builder.getUnitAttr(), builder.getI64IntegerAttr(0)});
  Value length = instruction(builder, op, "spirv.x.ArrayLength", pointer, type,
                             builder.getNamedAttr(dialect::kArgsAttr, member));
  return spirv::UDivOp::create(builder, op.getLoc(), length,
                               number(ShapedType::getNumElements(memory.getShape().drop_front())));
}

} // namespace

DenseElementsAttr denseOf(Attribute contents) {
  if (auto sparse = dyn_cast_or_null<SparseElementsAttr>(contents))
    return DenseElementsAttr::get(sparse.getType(), llvm::to_vector(sparse.getValues<Attribute>()));
  auto resource = dyn_cast_or_null<DenseResourceElementsAttr>(contents);
  if (!resource)
    return dyn_cast_or_null<DenseElementsAttr>(contents);
  bool isSplat = false;
  return DenseElementsAttr::isValidRawBuffer(resource.getType(), resource.getData(), isSplat)
             ? DenseElementsAttr::getFromRawBuffer(resource.getType(), resource.getData())
             : nullptr;
}

void localizeTables(Operation *module) {
  llvm::StringMap<DenseElementsAttr> tables;
  module->walk([&](memref::GlobalOp global) {
    if (DenseElementsAttr contents = denseOf(global.getConstantInitValue())) {
      tables[global.getSymName()] = contents;
      global.erase();
    }
  });
  module->walk([&](memref::GetGlobalOp use) {
    DenseElementsAttr contents = tables.lookup(use.getName());
    if (!contents)
      return;
    use->setAttr(kContentsAttr, contents);
    use.getResult().setType(MemRefType::Builder(use.getType())
                                .setMemorySpace(spirv::StorageClassAttr::get(
                                    use.getContext(), spirv::StorageClass::Function)));
  });
}

void populateMemoryConversion(TypeConverter &converter, RewritePatternSet &patterns) {
  // An array of SPIR-V has at least one element.
  converter.addConversion([&converter](MemRefType type) -> std::optional<Type> {
    if (!llvm::is_contained(type.getShape(), 0))
      return std::nullopt;
    return converter.convertType(
        MemRefType::get(1, type.getElementType(), AffineMap(), type.getMemorySpace()));
  });
  patterns.add<SharedGlobal>(converter, patterns.getContext());
  addConversion<memref::GetGlobalOp>(
      converter, patterns, [](memref::GetGlobalOp op, auto, Type type, auto &builder) -> Value {
        if (auto contents = op->getAttrOfType<DenseElementsAttr>(kContentsAttr))
          return convertTable(op, contents, type, builder);
        if (!isShared(op.getType()))
          return nullptr;
        return spirv::AddressOfOp::create(builder, op.getLoc(), type, op.getName());
      });
  addConversion<memref::DimOp>(converter, patterns, [](auto op, auto x, Type type, auto &builder) {
    return convertDim(op, x[0], type, builder);
  });
}

} // namespace spvrt::kernel
