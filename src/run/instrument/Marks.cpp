#include "run/instrument/Marks.h"

namespace spvrt::instrument {

Marks::Marks(const Module &module, const Setting &setting, Report &report,
             std::set<uint32_t> &marked)
    : module(module), report(report), editor(report.editor), marked(marked) {
  for (uint32_t object = 0; object < setting.bindings.size(); ++object)
    if (const plan::Binding &binding = setting.bindings[object];
        binding.elements.size() == 1 && (binding.type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER ||
                                         binding.type == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER))
      marked.insert(object);
}

void Marks::add(const Instruction &user, Id pointer, const PointerFacts &place) {
  if (!marked.contains(place.object))
    return;
  Op op = user.opcode();
  bool isAtomic = user.has(Trait::Atomic);
  uint64_t size = op == Op::OpLoad || op == Op::OpStore || isAtomic
                      ? model::extentOf(module, place.seenAs(module.element(module[pointer].type)))
                      : 0;
  if (size == 0 || size > kLongestAccess)
    return void(marked.erase(place.object));

  Id shift = editor.apply(Op::OpBitwiseAnd, place.offset, editor.constant(31));
  Id first = editor.scale(editor.apply(Op::OpShiftRightLogical, place.offset, editor.constant(5)),
                          2, report.read(slot::marksBase(place.object)));
  auto mark = [&](uint32_t pair, Id bits) {
    for (bool isWrite : {false, true})
      if (isWrite ? user.writtenOperand().has_value() : user.result != 0)
        editor.atomic(Op::OpAtomicOr,
                      report.wordAtIndex(editor.add(first, editor.constant(2 * pair + isWrite))),
                      bits);
  };
  for (uint32_t pair = 0; uint64_t{pair} * 32 < size; ++pair) {
    uint32_t bits = UINT32_MAX >> (32 - std::min<uint64_t>(size - uint64_t{pair} * 32, 32));
    mark(pair, editor.apply(Op::OpShiftLeftLogical, editor.constant(bits), shift));
    if (!module.scalar(module.element(module[pointer].type))
             .bits) // A scalar is aligned to its size.
      mark(pair + 1, editor.apply(Op::OpShiftRightLogical, editor.constant(bits >> 1),
                                  editor.apply(Op::OpISub, editor.constant(31), shift)));
  }
}

} // namespace spvrt::instrument
