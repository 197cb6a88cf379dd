#include "run/cpu/Compare.h"

#include "run/harness/Harness.h"
#include "run/judge/Judge.h"
#include "run/judge/Runner.h"
#include "spirv/binary/Module.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::cpu {
namespace {

using run::FloatUse;

FloatUse findFloatUse(const binary::Module &module) {
  auto isFloat = [&](binary::Id id) {
    const binary::Instruction *type = module.definition(id);
    while (type &&
           (type->opcode() == spv::Op::OpTypeVector || type->opcode() == spv::Op::OpTypeMatrix))
      type = module.definition(type->operand(0));
    return type && type->opcode() == spv::Op::OpTypeFloat;
  };
  FloatUse use;
  for (const binary::Instruction &instruction : module.instructions()) {
    std::string_view name = instruction.spec->name;
    bool moves = name.starts_with("Composite") || name.starts_with("Copy") ||
                 name.ends_with("Dynamic") || name == "VectorShuffle" || name == "Select" ||
                 name == "Transpose";
    bool isSemantic =
        instruction.extended &&
        !binary::isNonSemanticSet(module.definition(instruction.operand(0))->string(0));
    if (moves || !(instruction.spec->isPure || isSemantic || name.starts_with("AtomicF")))
      continue;
    bool takesFloat = std::ranges::any_of(instruction.operands, [&](const binary::Operand &each) {
      return each.isId() && isFloat(module.definition(instruction.words[each.offset])->type);
    });
    use.computes |= name != "Bitcast" && (takesFloat || isFloat(instruction.type));
    use.decides |= takesFloat && !isFloat(instruction.type);
  }
  return use;
}

/// Why a job cannot run on the CPU, if it cannot. Otherwise its code has been compiled.
Result<plan::Refusal> prepare(const plan::Job &job, Executor &executor) {
  if (job.refusal)
    return job.refusal;
  plan::Plan first = job.plan(0);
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

Result<Opinion> compareWithDevice(WordSpan original, std::string_view mlir, Path path,
                                  run::Session &session, const run::Options &options,
                                  const std::optional<Verdict> &obstacle) {
  SPVRT_TRY(session.runner().connect(options));
  Result<std::vector<plan::Job>> jobs =
      harness::makeJobs(original, {}, options.entryPoint, options.inputs);
  Result<binary::Module> module = binary::Module::parse(original);
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!jobs || !module || !folder)
    return !jobs ? jobs.error() : !module ? module.error() : folder.error();

  Executor executor(mlir, path, options.timeoutSeconds, folder->path());
  for (plan::Job &job : *jobs) {
    Result<plan::Refusal> refusal = prepare(job, executor);
    if (!refusal)
      return refusal.error();
    job.refusal = *refusal ? *refusal : obstacle;
    job.candidates = {{.name = "cpu_run", .program = {{.entryPoint = job.entryPoint}}}};
  }
  auto verdicts = run::judge(*jobs, 1,
                             {.reference = session.runner(),
                              .other = executor,
                              .floats = findFloatUse(*module),
                              .otherSide = "on the CPU, "});
  if (!verdicts)
    return verdicts.error();
  return Opinion{std::move(verdicts->front()), executor.code()};
}

} // namespace spvrt::cpu
