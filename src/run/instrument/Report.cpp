#include "run/instrument/Report.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

/// Set in the code of an invocation's own fault, so that it outranks one of its helpers.
constexpr uint32_t kOwnFault = 1 << 24;

} // namespace

Id Report::merged(Op atomic, uint32_t place) {
  return std::get<2>(merges.emplace_back(atomic, place, editor.counter()));
}

Id Report::readFixed(uint32_t place) {
  Id &copy = fixedWords[place];
  return editor.load(copy = copy ? copy : editor.counter());
}

void Report::raise(Id variable, Id value) {
  Id old = editor.load(variable);
  editor.emit(Op::OpStore,
              {variable, editor.select(editor.test(Op::OpULessThan, old, value), value, old)});
}

uint32_t Report::addFault(Kind kind, std::string what, bool isInHelper) {
  uint32_t code = (isInHelper ? 0 : kOwnFault) + static_cast<uint32_t>(faults.size()) + 1;
  uint32_t instruction = editor.cursor == editor.code.end() ? 0 : editor.cursor->origin;
  faults[code] = {kind, {std::move(what), instruction, isInHelper}};
  return code;
}

Id Report::faultWord(Kind kind) {
  uint32_t which = kind == Kind::Race ? 2 : kind == Kind::UndefinedResult ? 1 : 0;
  if (!faultWords[which])
    faultWords[which] = merged(Op::OpAtomicUMax, slot::kFaults + which);
  return faultWords[which];
}

void Report::flagCode(Id isBad, Kind kind, Id code) {
  raise(faultWord(kind), editor.select(isBad, code, editor.constant(0)));
}

void Report::flagPoison(Id isBad, std::string what) {
  Id &own = faultWords[slot::kPoison - slot::kFaults];
  own = own ? own : merged(Op::OpAtomicUMax, slot::kPoison);
  raise(own, editor.select(isBad, editor.constant(addFault(Kind::UndefinedResult, std::move(what))),
                           editor.constant(0)));
}

void Report::flagUnreachable() {
  uint32_t code = addFault(Kind::UndefinedResult, "an invocation comes to OpUnreachable");
  faults[code].second.isUndefinedBehavior = true;
  raise(faultWord(Kind::OutOfBounds), editor.constant(code));
}

void Report::begin(const AnalyzedShader &shader, bool hasBarriers) {
  for (auto [place, copy] : fixedWords)
    editor.emit(Op::OpStore, {copy, read(place)});
  // lavapipe mostly crashes in a fragment shader that first writes to memory after it has indexed
  // textures non-uniformly, as an instrumented copy would without this write.
  if (shader.model == Model::Fragment &&
      shader.module.hasCapability(spv::Capability::ShaderNonUniform))
    editor.atomic(Op::OpAtomicIAdd, wordAt(slot::kInvocationCount), editor.constant(1));
  if (!hasLoops)
    return;
  Id isSpent =
      editor.test(Op::OpUGreaterThan, read(slot::kTotalIterations), read(slot::kTotalBudget));
  Id own = editor.select(isSpent, editor.constant(0), read(slot::kBudget));
  if (hasBarriers) {
    Id hash = editor.constant(0);
    if (shader.hasWorkgroups()) {
      Id place = editor.builtin(spv::BuiltIn::WorkgroupId, plan::kUint32, 3);
      for (uint32_t axis : {2, 1, 0})
        hash = editor.scale(hash, 17, editor.apply(Op::OpCompositeExtract, place, axis));
    }
    Id shared = editor.wordPointer(
        buffer,
        editor.add(editor.constant(slot::kGroupBudgets),
                   editor.apply(Op::OpUMod, hash, editor.constant(slot::kGroupBudgetCount))));
    // The word is written only once, so all who share it agree without a barrier.
    Id zero = editor.constant(0), one = editor.constant(1);
    Id first =
        editor.compute(Op::OpAtomicCompareExchange, editor.uintType(),
                       {shared, editor.atomicScope(), zero, zero, editor.add(own, one), zero});
    own = editor.select(editor.test(Op::OpIEqual, first, zero), own,
                        editor.apply(Op::OpISub, first, one));
  }
  editor.emit(Op::OpStore, {budget, own});
}

Id Report::gaveUp() {
  return editor.test(Op::OpUGreaterThan, editor.load(iterations), editor.load(budget));
}

bool Report::mayGoOutOfBounds() const {
  return std::ranges::any_of(
      faults, [](const auto &each) { return each.second.first == Kind::OutOfBounds; });
}

void Report::collectFromHelpers() {
  editor.capability(spv::Capability::DerivativeControl);
  Id real = editor.type(plan::kFloat32);
  auto number = [&](double value) {
    return editor.declare(Op::OpConstant, real,
                          {static_cast<uint32_t>(plan::kFloat32.fromNumber(value))});
  };
  // A derivative is undefined beside an invocation that has ended, but hardly this very number.
  constexpr double kSignal = 1237;
  auto collect = [&](Id isBad, Kind kind, const char *what) {
    for (Op derivative : {Op::OpDPdxFine, Op::OpDPdyFine}) {
      Id value = editor.compute(Op::OpSelect, real, {isBad, number(kSignal), number(0)});
      Id step = editor.compute(derivative, real, {value});
      for (double signal : {kSignal, -kSignal})
        isBad =
            editor.test(Op::OpLogicalOr, isBad, editor.test(Op::OpFOrdEqual, step, number(signal)));
    }
    flag(isBad, kind, what, true);
  };
  if (hasLoops)
    collect(gaveUp(), Kind::DoesNotEnd, "the loops of a helper invocation do not end");
  if (mayGoOutOfBounds())
    collect(editor.test(Op::OpUGreaterThanEqual, editor.load(faultWord(Kind::OutOfBounds)),
                        editor.constant(kOwnFault)),
            Kind::OutOfBounds, "an index of a helper invocation is out of range");
}

void Report::flush() {
  for (auto [op, place, variable] : merges)
    editor.atomic(op, wordAt(place), editor.load(variable));
  if (!hasLoops)
    return;
  Id count = editor.load(iterations);
  editor.atomic(Op::OpAtomicUMax, wordAt(slot::kIterations), count);
  editor.atomic(Op::OpAtomicIAdd, wordAt(slot::kTotalIterations),
                editor.apply(Op::OpUDiv, count, editor.constant(slot::kIterationUnit)));
  // The launch is lost once one invocation gives up, so those that start later give up at once.
  editor.atomic(Op::OpAtomicUMin, wordAt(slot::kBudget),
                editor.select(gaveUp(), editor.constant(0), editor.constant(UINT32_MAX)));
}

} // namespace spvrt::instrument
