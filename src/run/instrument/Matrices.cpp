#include "run/instrument/Matrices.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

using spv::Decoration;

/// One load or store. Its memory is a number of lines, which are the matrix's rows or its columns.
class MatrixAccess {
public:
  MatrixAccess(const Module &module, const Setting &setting, Report &report,
               const Instruction &instruction, bool isStore)
      : module(module), setting(setting), report(report), editor(report.editor),
        instruction(instruction), isStore(isStore),
        pointerType(module[instruction.operand(0)].type) {}

  void guard() {
    if (module[pointerType].opcode() != Op::OpTypePointer)
      throw Unsupported("a cooperative matrix is accessed through an untyped pointer");
    editor.cursor = editor.positionOf(instruction);
    isBeyond = isTooShort = editor.declare(Op::OpConstantFalse, editor.boolType(), {});
    measureLines();
    Words path = module.isAddress(pointerType) ? locateAddress() : locateInVariable();
    Id stray = editor.apply(Op::OpBitwiseOr, editor.apply(Op::OpUMod, start, alignment),
                            editor.apply(Op::OpUMod, stride, alignment));
    Id isMisaligned = editor.test(Op::OpINotEqual, stray, editor.constant(0));
    report.flag(isMisaligned, Kind::OutOfBounds,
                "the offset or the stride of a cooperative matrix is not aligned");
    report.flag(isBeyond, Kind::OutOfBounds, "a cooperative matrix reaches beyond its memory");
    Id isBad = either(either(isMisaligned, isBeyond), isTooShort);
    if (isStore) {
      Id overlaps = editor.test(Op::OpIEqual, stride, editor.constant(0));
      report.flag(overlaps, Kind::OutOfBounds, "a cooperative matrix is stored with a stride of 0");
      isBad = either(isBad, overlaps);
    }
    replaceByCall(editor.compute(Op::OpLogicalNot, editor.boolType(), {isBad}), path);
  }

private:
  Id either(Id a, Id b) { return editor.test(Op::OpLogicalOr, a, b); }

  uint32_t valueOf(Id constant) const {
    if (module.value(constant).empty())
      throw Unsupported("the shape or the layout of a cooperative matrix is not known");
    return static_cast<uint32_t>(module.value(constant)[0]);
  }

  /// An integer of any type as a word. One that is not below `end` counts as beyond the memory.
  Id bounded(Id integer, uint32_t end) {
    Id type = editor.definition(integer).type, narrow = editor.asWord(integer);
    bool isWide = editor.definition(type).operands[0] == 64;
    isBeyond = either(isBeyond, editor.test(Op::OpUGreaterThanEqual, isWide ? integer : narrow,
                                            isWide ? editor.declare(Op::OpConstant, type, {end, 0})
                                                   : editor.constant(end)));
    return narrow;
  }

  void measureLines() {
    const Instruction &matrix =
        module[isStore ? module[instruction.operand(1)].type : instruction.type];
    // The NV form has the stride before the layout, and the KHR form may lack the stride.
    bool isNv = matrix.opcode() == Op::OpTypeCooperativeMatrixNV;
    size_t first = isStore ? 2 : 1;
    strideOperand = first + (isNv ? 0 : 1);
    if (strideOperand >= instruction.operands.size())
      throw Unsupported("a cooperative matrix is accessed without a stride");
    bool isColumnMajor = valueOf(instruction.operand(first + (isNv ? 1 : 0))) != 0;
    uint32_t lines = std::max(valueOf(matrix.operand(isColumnMajor ? 3 : 2)), 1U);
    uint32_t lineBytes =
        valueOf(matrix.operand(isColumnMajor ? 2 : 3)) * module.scalar(matrix.operand(0)).size();
    alignment = editor.constant(std::clamp(lineBytes, 1U, 16U));
    // A stride counts what the pointer points to, and not the matrix's components.
    uint32_t unit = static_cast<uint32_t>(packedSize(module, module.element(pointerType)));
    stride = editor.scale(bounded(instruction.operand(strideOperand), kFarthest / unit / lines),
                          unit, editor.constant(0));
    extent = editor.scale(stride, lines - 1, editor.constant(lineBytes));
  }

  /// Returns the address as an integer. `guardAccesses` has confined it.
  Words locateAddress() {
    editor.capability(spv::Capability::Int64);
    Id address =
        editor.compute(Op::OpConvertPtrToU, editor.uintType(64), {editor.cursor->operands[0]});
    start = editor.compute(Op::OpUConvert, editor.uintType(), {address});
    Id room = editor.apply(Op::OpISub, report.readFixed(slot::kHighAddress), start);
    isBeyond = either(isBeyond, editor.test(Op::OpUGreaterThan, extent, room));
    return {address};
  }

  /// The pointer's variable and all its indices, as `guardAccesses` has left them.
  Words flattenChains() const {
    Words path{instruction.operand(0)};
    while (module[path[0]].opcode() != Op::OpVariable) {
      const Instruction &step = module[path[0]];
      if (!step.has(Trait::PlainAccessChain) && step.opcode() != Op::OpCopyObject)
        throw Unsupported("a cooperative matrix is accessed through a variable pointer");
      const Words &operands = editor.positionOf(step)->operands;
      path.insert(path.erase(path.begin()), operands.begin(), operands.end());
    }
    return path;
  }

  /// Returns the operands of an access chain. The matrix must lie within the outermost array.
  Words locateInVariable() {
    Words path = flattenChains();
    Id type = module.contents(path[0]);
    auto at = path.begin() + 1;
    if (module.decoration(path[0], Decoration::Binding) && module.isArray(type)) {
      type = module.element(type);
      ++at;
    }
    Words block(path.begin(), at);
    Id blockType = type, end = 0;
    bool canGrow = false;
    start = editor.constant(0);
    for (model::Part part{type}; at != path.end(); ++at) {
      type = part.type;
      // Workgroup memory may have no explicit layout, and is then taken as packed.
      if (module[type].opcode() == Op::OpTypeStruct) {
        uint32_t member = valueOf(*at);
        part = model::childOf(module, {type}, member);
        if (!module.decoration(type, Decoration::Offset, member))
          for (uint32_t earlier = 0; earlier < member; ++earlier)
            part.offset += packedSize(module, module.part(type, earlier));
        start = editor.add(start, editor.constant(part.offset));
        continue;
      }
      uint32_t step = model::strideOf(module, part);
      if (step == 0)
        step = packedSize(module, module.element(type));
      if (!end) {
        canGrow = module[type].opcode() == Op::OpTypeRuntimeArray;
        end = editor.scale(canGrow ? runtimeLength(block, blockType)
                                   : editor.constant(module.length(type)),
                           step, start);
      }
      start = editor.scale(bounded(*at, kFarthest / std::max(step, 1U)), step, start);
      part = model::childOf(module, part, 0);
    }
    Id needed = editor.add(start, extent);
    Id isPast = editor.test(Op::OpUGreaterThan, needed, end ? end : start);
    // The buffers of a script do not grow.
    if (canGrow && setting.findsUndefined) {
      isTooShort = isPast;
      report.raise(report.merged(Op::OpAtomicUMax, slot::neededBytes(objectOf(path[0]))), needed);
    } else {
      isBeyond = either(isBeyond, isPast);
    }
    return path;
  }

  Id runtimeLength(const Words &block, Id type) {
    Id pointer = editor.compute(Op::OpAccessChain,
                                editor.pointerType(module.storage(block[0]), type), block);
    return editor.compute(Op::OpArrayLength, editor.uintType(),
                          {pointer, static_cast<uint32_t>(module[type].operands.size() - 1)});
  }

  uint32_t objectOf(Id variable) const {
    auto found = std::ranges::find_if(setting.bindings, [&](const plan::Binding &each) {
      return each.set == module.decoration(variable, Decoration::DescriptorSet).value_or(0) &&
             each.binding == module.decoration(variable, Decoration::Binding);
    });
    return static_cast<uint32_t>(found - setting.bindings.begin());
  }

  /// A function of its own can branch without splitting the shader's block. The operands are the
  /// same throughout a subgroup, so all its invocations branch alike. A logical pointer cannot be
  /// passed, and is made anew from `path`.
  void replaceByCall(Id isSafe, Words path) {
    Words operands = editor.cursor->operands;
    std::vector<Id *> passed{&isSafe, &operands[strideOperand]};
    if (isStore)
      passed.push_back(&operands[1]);
    for (Id &part : path)
      if (!editor.isConstant(part) && editor.definition(part).opcode != Op::OpVariable)
        passed.push_back(&part);
    Words arguments, types;
    for (Id *each : passed) {
      arguments.push_back(*each);
      types.push_back(editor.definition(*each).type);
    }
    Id loaded = isStore ? 0 : editor.variable(spv::StorageClass::Private, instruction.type);
    Id function = editor.function(types, [&](const Words &parameters) {
      for (size_t each = 0; each < passed.size(); ++each)
        *passed[each] = parameters[each];
      editor.when(isSafe, [&] {
        operands[0] =
            editor.compute(module.isAddress(pointerType) ? Op::OpConvertUToPtr : Op::OpAccessChain,
                           pointerType, path);
        if (isStore)
          editor.emit(instruction.opcode(), operands);
        else
          editor.emit(Op::OpStore,
                      {loaded, editor.compute(instruction.opcode(), instruction.type, operands)});
      });
    });
    editor.call(function, arguments);
    // Later rewrites look for the instruction at its place, and its result keeps its id.
    edit::Inst &own = *editor.cursor;
    own.opcode = isStore ? Op::OpNop : Op::OpLoad;
    own.operands = isStore ? Words{} : Words{loaded};
    own.ids.clear();
  }

  /// In bytes. No buffer is larger, and a sum of several such offsets fits a word.
  static constexpr uint32_t kFarthest = 1U << 29;

  const Module &module;
  const Setting &setting;
  Report &report;
  EntryBuilder &editor;
  const Instruction &instruction;
  bool isStore;
  Id pointerType;
  size_t strideOperand = 0;
  /// Words, in bytes. The extent runs from the start of the first line to the end of the last.
  Id alignment = 0, stride = 0, start = 0, extent = 0;
  /// Booleans: it lies outside memory of a fixed size, or outside a buffer that can grow.
  Id isBeyond = 0, isTooShort = 0;
};

} // namespace

void guardMatrices(const AnalyzedShader &shader, const Setting &setting, Report &report) {
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      bool isStore =
          op == model::newer::kCooperativeMatrixStore || op == Op::OpCooperativeMatrixStoreNV;
      if (isStore || op == model::newer::kCooperativeMatrixLoad ||
          op == Op::OpCooperativeMatrixLoadNV)
        MatrixAccess(shader.module, setting, report, instruction, isStore).guard();
    }
}

} // namespace spvrt::instrument
