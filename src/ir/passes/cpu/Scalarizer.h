#pragma once

#include "ir/dialect/Attributes.h"
#include "ir/dialect/Errors.h"
#include "ir/dialect/ExtensionOps.h"
#include "ir/passes/cpu/Passes.h"
#include "ir/passes/cpu/Scalars.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

#include <deque>

namespace spvrt::cpu {

namespace spirv = mlir::spirv;
using mlir::Operation;

/// A type, whether upstream's or a stand-in, with its layout in memory. Where decorations give
/// none, parts lie one after the other.
struct Shape {
  enum class Kind : uint8_t { Scalar, Pointer, Vector, Matrix, Array, Struct };
  struct Member {
    const Shape *shape;
    uint64_t offset;
  };

  Kind kind = Kind::Scalar;
  /// For a scalar or a pointer, its type in the output.
  Type scalar;
  /// For a pointer. It is resolved on use, since pointers may form cycles.
  Type pointee;
  /// For a vector, a matrix or an array. A runtime array has the count 0.
  const Shape *element = nullptr;
  uint64_t count = 0;
  /// Also for a pointer with ArrayStride.
  uint64_t stride = 0;
  llvm::SmallVector<Member> members;
  uint64_t bytes = 0;
  uint64_t scalars = 1;

  Member part(uint64_t index) const {
    return kind == Kind::Struct ? members[index] : Member{element, index * stride};
  }
  uint64_t partCount() const { return kind == Kind::Struct ? members.size() : count; }
};

/// An instruction, from upstream's op or from ours.
struct Instruction {
  /// With the prefix of its set, as in `GL.Sin`.
  std::string name;
  /// Null for none.
  const Shape *result = nullptr;
  llvm::SmallVector<Scalars, 3> operands;
  /// For a pointer, that of what it points at.
  llvm::SmallVector<const Shape *, 3> shapes;
  llvm::SmallVector<uint32_t> literals;
};

/// Lowers one entry point of a lifted module. Each group of methods has a file of its own.
class Scalarizer {
public:
  Scalarizer(mlir::ModuleOp lifted, mlir::ModuleOp output, const ScalarizeOptions &options);
  void run();

  // Bare.cpp: in place of `run`, for a module without entry points
  void lowerFunctions();
  /// Replaces in the module itself the ops on scalars and vectors that LLVM has no instruction for.
  void expandInstructions();

private:
  struct Constant {
    const Shape *shape;
    Scalars scalars;
  };

  // Module.cpp: types, constants and the entry point
  [[noreturn]] void refuse(const llvm::Twine &reason) const;
  const Shape &shapeOf(Type type);
  Shape makeShape(Type type);
  Shape makeStandIn(Operation *definition);
  Shape makeStruct(spirv::StructType type);
  const Shape *withMatrixLayout(const Shape *shape, uint64_t stride, bool rowMajor);
  llvm::SmallVector<Type> scalarTypes(const Shape &shape);
  Constant constant(mlir::Attribute value, Type type = {});
  Constant symbol(Operation *op);
  uint64_t number(mlir::Attribute value);
  Scalars filled(const Shape &shape, bool isUndefined);
  std::array<uint32_t, 3> workgroupSize(mlir::Attribute function);

  // Functions.cpp: control flow
  mlir::func::FuncOp functionFor(spirv::FuncOp source);
  void lowerPending();
  void lowerBlock(mlir::Block &source, mlir::Block &target);
  void lowerRegionOp(Operation *op);
  void lowerOp(Operation *op);
  Instruction decode(Operation *op);
  Scalars flatten(mlir::ValueRange sources);
  llvm::SmallVector<Type> flatten(mlir::TypeRange types);
  void bind(mlir::ValueRange sources, mlir::ValueRange scalars);

  // Composites.cpp
  /// For an instruction that touches no memory.
  Scalars compute(const Instruction &instruction);
  Scalars rearrange(const Instruction &instruction);
  Scalars multiplyOut(const Instruction &instruction);

  // Memory.cpp
  /// The address of a module's variable, which is set up on first use.
  Value addressOf(Operation *variable);
  Value allocate(const Shape &shape, bool isShared);
  /// Nothing for an instruction that touches no memory. May set what the result points at.
  std::optional<Scalars> access(const Instruction &instruction, const Shape *&pointee);
  Value accessChain(const Instruction &instruction, const Shape *&pointee);
  Scalars atomic(const Instruction &instruction);
  Scalars load(Value address, const Shape &shape);
  void store(Value address, const Shape &shape, llvm::ArrayRef<Value> scalars);

  mlir::ModuleOp lifted, output;
  const ScalarizeOptions &options;
  mlir::SymbolTable symbols;
  ScalarBuilder builder;
  Operation *current;
  /// Runs for each invocation before the entry point does.
  mlir::Block *prologue = nullptr;

  /// The `spirv.x.Type*` or `spirv.x.declare` op of a type.
  llvm::DenseMap<Type, Operation *> definitions;
  std::deque<Shape> storage;
  llvm::DenseMap<Type, const Shape *> shapes;
  llvm::DenseMap<Value, Scalars> values;
  /// Where a pointer's type does not tell the layout of a matrix.
  llvm::DenseMap<Value, const Shape *> pointees;
  llvm::DenseMap<Operation *, mlir::func::FuncOp> functions;
  llvm::SmallVector<spirv::FuncOp> pending;
  llvm::DenseMap<Operation *, uint64_t> addresses;
  uint64_t privateBytes = 0, sharedBytes = 0;
};

inline llvm::ArrayRef<mlir::Attribute> argsOf(Operation *op,
                                              llvm::StringRef name = dialect::kArgsAttr) {
  auto list = op ? op->getAttrOfType<mlir::ArrayAttr>(name) : nullptr;
  return list ? list.getValue() : llvm::ArrayRef<mlir::Attribute>();
}

inline uint64_t integerOf(mlir::Attribute attr, uint64_t otherwise = 0) {
  auto integer = mlir::dyn_cast_or_null<mlir::IntegerAttr>(attr);
  return integer ? integer.getValue().getZExtValue() : otherwise;
}

} // namespace spvrt::cpu
