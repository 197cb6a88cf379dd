#include "run/cpu/Compare.h"

#include "model/view/Module.h"
#include "run/judge/Differences.h"
#include "run/judge/Runner.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>

namespace spvrt::cpu {
namespace {

using run::Finding;
using Type = run::LaunchResult::Type;

/// How far the freedom that Vulkan gives to float operations can reach in a module.
struct FloatUse {
  /// Some operation may be less than correctly rounded.
  bool isInexact = false;
  bool computes = false;
  /// Some integer or boolean is made from a float.
  bool decides = false;
};

FloatUse findFloatUse(const model::Module &module) {
  using model::Op, model::Trait;
  auto isFloat = [&](model::Id type) {
    return type && module[module.component(type)].opcode() == Op::OpTypeFloat;
  };
  FloatUse use;
  for (const model::Instruction &instruction : module.instructions()) {
    Op op = instruction.opcode();
    // Such operations may be done in half precision.
    use.isInexact |= op == Op::OpDecorate &&
                     spv::Decoration(instruction.operand(1)) == spv::Decoration::RelaxedPrecision;
    bool moves = instruction.has(Trait::MovesComponents) || op == Op::OpSelect;
    bool isFloatAtomic =
        op == Op::OpAtomicFAddEXT || op == Op::OpAtomicFMinEXT || op == Op::OpAtomicFMaxEXT;
    bool isExtended = instruction.extended && !module.isRemark(instruction);
    if (moves || !(instruction.spec->isPure || isExtended || isFloatAtomic))
      continue;
    bool takesFloat = std::ranges::any_of(instruction.operands, [&](const binary::Operand &each) {
      return each.isId() && isFloat(module[instruction.words[each.offset]].type);
    });
    bool hasFloat = takesFloat || isFloat(instruction.type);
    use.computes |= hasFloat && op != Op::OpBitcast;
    use.isInexact |= hasFloat && !instruction.has(Trait::CorrectlyRounded);
    use.decides |= takesFloat && !isFloat(instruction.type);
  }
  return use;
}

/// The CPU's floats need not agree with a device's, and the CPU finds undefined results by itself.
class CpuArbiter final : public run::Arbiter {
public:
  CpuArbiter(Executor &executor, FloatUse floats) : executor(executor), floats(floats) {}

  Finding judgeEnding(const run::Pair &, Verdict verdict) const override {
    return {verdict.kind == Kind::ShaderFault ? Type::SetAside : Type::Final, verdict};
  }

  Finding judgeDifference(const run::Disagreement &given) const override {
    run::Disagreement found = given;
    auto &[pair, probe, before, after, mismatch] = found;
    // Inputs on which the shader has no one right result say nothing about either side.
    if (std::optional<Verdict> undefined = executor.findUndefined(probe.plan, after))
      return {Type::SetAside, undefined};
    if (std::optional<Finding> doubt = findUnrepeated(pair, probe, before, run::kRepetitions))
      return *doubt;
    // An integer that differs counts for more than a float.
    if (std::optional<plan::Mismatch> other =
            plan::compare(probe.plan, before, after, {.ulps = UINT64_MAX, .nansAreEqual = true});
        other && !other->place.scalar.isFloat()) {
      other->words = mismatch.words;
      other->nanWords = mismatch.nanWords;
      mismatch = *other;
    }
    if (!mayVary(mismatch, probe.plan.extreme))
      return findingOn(found, Status::Fail, Kind::BitsDiffer, "from device to CPU, ");
    Finding finding = findingOn(found, Status::Inconclusive, Kind::DriverRounding,
                                "Vulkan lets float results vary, and from device to CPU ");
    if (probe.plan.extreme && pair.policy.schedule == run::Schedule::AllFills)
      finding.type = Type::SetAside;
    return finding;
  }

private:
  /// Correctly rounded operations leave no room, but in NaNs, denormals and the sign of zero.
  bool mayVary(const plan::Mismatch &mismatch, bool isExtreme) const {
    plan::Scalar scalar = mismatch.place.scalar;
    auto isOrdinary = [&](uint64_t bits) {
      return std::isnormal(scalar.toNumber(bits)) && (bits & scalar.fromNumber(HUGE_VAL)) != 0;
    };
    bool isOpen = floats.isInexact || (floats.computes && isExtreme);
    if (!scalar.isFloat())
      return isOpen && floats.decides;
    return isOpen || mismatch.nanWords == mismatch.words ||
           (floats.computes && !isOrdinary(mismatch.before) && !isOrdinary(mismatch.after));
  }

  Executor &executor;
  FloatUse floats;
};

/// Why a job cannot run on the CPU, if it cannot. Otherwise its code has been compiled.
Result<plan::Refusal> prepare(const plan::Job &job, Executor &executor) {
  if (job.refusal)
    return job.refusal;
  plan::Plan first = job.launches->plan(*job.launches->launch(plan::Launch::Source::Fill, 0));
  if (first.pipelines.size() != 1 || first.steps.size() != 1 || !first.pipelines[0].isCompute())
    return plan::Refusal(Verdict::skipped(
        Kind::Unsupported, formatted("OpEntryPoint '{}' is not a compute shader", job.entryPoint)));
  Result<> ready = executor.prepare(first, job.entryPoint);
  if (ready)
    return plan::Refusal();
  const auto &[kind, message] = ready.error();
  if (kind == ErrorKind::System)
    return ready.error();
  return plan::Refusal(
      kind == ErrorKind::Unsupported
          ? Verdict::skipped(Kind::Unsupported, std::string(splitDiagnostic(message).text))
          : Verdict::inconclusive(Kind::Refused, "no code for the CPU: " + message));
}

} // namespace

Result<Opinion> compareWithDevice(WordSpan original, const Source &source, run::Session &session,
                                  const run::Options &options,
                                  const std::optional<Verdict> &obstacle) {
  SPVRT_TRY(session.runner().connect(options));
  // The CPU has its own copy of the program, so the original stands in for the candidate.
  run::Candidate candidate{"cpu_run", original};
  Result<plan::Workload> workload =
      search::makeWorkload(run::makeSources(original, {&candidate, 1}, options));
  Result<binary::Module> module = binary::Module::parse(original);
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!workload || !module || !folder)
    return !workload ? workload.error() : !module ? module.error() : folder.error();

  Executor executor(source.mlir, source.path, options.timeoutSeconds, folder->path());
  for (plan::Job &job : workload->jobs) {
    Result<plan::Refusal> refusal = prepare(*plan::OpenJob(job), executor);
    if (!refusal)
      return refusal.error();
    job.refusal = *refusal ? *refusal : obstacle;
  }
  CpuArbiter arbiter(executor, findFloatUse(model::Module(original)));
  run::Policy policy{.reference = session.runner(),
                     .other = executor,
                     .options = options,
                     .arbiter = arbiter,
                     .schedule =
                         source.isKernel ? run::Schedule::AllFills : run::Schedule::OrdinaryFills,
                     .otherSide = "on the CPU, "};
  policy.options.keep.clear();
  auto verdicts = run::judge(workload->jobs, 1, policy);
  if (!verdicts)
    return verdicts.error();
  return Opinion{std::move(verdicts->front()), executor.code()};
}

} // namespace spvrt::cpu
