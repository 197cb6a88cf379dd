#include "run/instrument/Report.h"

namespace spvrt::instrument {

Id Report::merged(Op atomic, uint32_t place) {
  return std::get<2>(merges.emplace_back(atomic, place, editor.counter()));
}

Id Report::atomic(Op op, Id pointer, Id value) {
  auto scope = editor.usesVulkanMemoryModel() ? spv::Scope::QueueFamily : spv::Scope::Device;
  return editor.compute(op, editor.uintType(),
                        {pointer, editor.constant(word(scope)), editor.constant(0), value});
}

void Report::raise(Id variable, Id value) {
  Id old = editor.load(variable);
  editor.emit(Op::OpStore,
              {variable, editor.select(editor.test(Op::OpULessThan, old, value), value, old)});
}

void Report::flag(Id isBad, Kind kind, std::string what) {
  uint32_t gravity = kind == Kind::OutOfBounds ? 3 : kind == Kind::Race ? 1 : 2;
  uint32_t code = gravity << 24 | static_cast<uint32_t>(faults.size());
  faults[code] = {kind, std::move(what)};
  raise(fault, editor.select(isBad, editor.constant(code), editor.constant(0)));
}

void Report::flush() {
  for (auto [op, place, variable] : merges)
    atomic(op, wordAt(place), editor.load(variable));
  Id count = editor.load(iterations);
  atomic(Op::OpAtomicUMax, wordAt(slot::kIterations), count);
  atomic(Op::OpAtomicIAdd, wordAt(slot::kTotalIterations),
         editor.apply(Op::OpUDiv, count, editor.constant(slot::kIterationUnit)));
  // The launch is lost once one invocation gives up, so those that start later give up at once.
  Id gaveUp = editor.test(Op::OpUGreaterThan, count, editor.load(budget));
  atomic(Op::OpAtomicUMin, wordAt(slot::kBudget),
         editor.select(gaveUp, editor.constant(0), editor.constant(UINT32_MAX)));
}

} // namespace spvrt::instrument
