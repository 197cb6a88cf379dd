#include "cpu/Check.h"

#include "binary/Module.h"
#include "plan/Compare.h"
#include "run/Differences.h"
#include "run/Runner.h"

#include <algorithm>

namespace spvrt::cpu {
namespace {

/// How far the freedom that Vulkan gives to float operations can reach.
struct FloatUse {
  bool computes = false;
  /// Some integer or boolean is made from a float.
  bool decides = false;
};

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

/// Compares the two executors on the plans of one entry point.
class Hearing {
public:
  Hearing(const plan::Job &job, Executor &executor, run::Backend &device, FloatUse floats,
          run::Verdict &verdict)
      : job(job), executor(executor), device(device), floats(floats), verdict(verdict) {}

  Result<> run() {
    device.beginJob();
    uint64_t written = 0;
    // Extreme inputs often make loops endless, so they and the spare fills are a last resort.
    for (uint32_t turn = 0; turn < 2 * job.planCount && !isOver; ++turn) {
      uint32_t fill = turn % job.planCount;
      bool isLastResort = turn >= job.planCount;
      if (isLastResort ? written != 0 || verdict.status != Status::Pass : fill >= job.requiredPlans)
        continue;
      plan::Plan plan = job.plan(fill);
      if (isLastResort != (plan.extreme || fill >= job.requiredPlans))
        continue;
      SPVRT_TRY(executor.prepare(plan));
      Result<uint64_t> words = tryFill(plan);
      if (!words)
        return words.error();
      written = std::max(written, *words);
    }
    verdict.evidence.wordsWritten += written;
    if (written == 0)
      settle(Status::Inconclusive, trouble.empty() ? "nothing was written" : trouble);
    return {};
  }

private:
  void settle(Status status, const std::string &reason) {
    if (verdict.status == Status::Pass || status == Status::Fail) {
      verdict.status = status;
      verdict.reason = reason;
    }
    isOver |= status == Status::Fail;
  }

  uint64_t setAside(const plan::Plan &plan, const std::string &cause) {
    verdict.evidence.notes.push_back("fill '" + plan.name + "' was set aside: " + cause);
    trouble = trouble.empty() ? cause : trouble;
    if (!plan.extreme)
      settle(Status::Inconclusive, cause + " (fill '" + plan.name + "')");
    return 0;
  }

  /// Gives the number of words that the device wrote, if the two were compared.
  Result<uint64_t> tryFill(const plan::Plan &plan) {
    Result<Executor::Run> own = executor.execute(plan, false);
    if (!own)
      return own.error();
    if (own->outcome.kind == plan::Outcome::Kind::Refused)
      return setAside(plan, "on the CPU, " + own->outcome.message);
    plan::Outcome theirs = own->outcome.done() ? device.execute(plan, job.original) : own->outcome;
    if (!theirs.done()) {
      isOver = true;
      settle(Status::Inconclusive,
             (own->outcome.done() ? "on the device: " : "on the CPU: ") + theirs.message);
      return uint64_t{0};
    }

    if (std::optional<plan::Mismatch> mismatch = plan::compare(plan, theirs, own->outcome)) {
      Result<Executor::Run> again = executor.execute(plan, true);
      if (!again)
        return again.error();
      // Inputs on which the shader has no one right result say nothing about either executor.
      if (own->hasRace || again->hasRace)
        return setAside(plan, "invocations race for the same memory");
      if (!again->outcome.done() || plan::compare(plan, own->outcome, again->outcome))
        return setAside(plan,
                        "the result depends on the order of invocations or on an undefined value");
      judge(plan, theirs, own->outcome, *mismatch);
    }
    ++verdict.evidence.fills;
    return plan::countWrittenWords(plan, theirs);
  }

  void judge(const plan::Plan &plan, const plan::Outcome &theirs, const plan::Outcome &own,
             plan::Mismatch mismatch) {
    // An integer that differs counts for more than a float.
    if (std::optional<plan::Mismatch> other = plan::compare(plan, theirs, own, UINT64_MAX);
        other && !other->place.scalar.isFloat())
      mismatch.resource = other->resource, mismatch.place = other->place,
      mismatch.before = other->before, mismatch.after = other->after;
    bool mayVary = mismatch.place.scalar.isFloat()
                       ? floats.computes || mismatch.nanWords == mismatch.words
                       : floats.computes && floats.decides;
    run::Difference difference = run::describe(plan, mismatch, job.seed);
    if (!mayVary || !verdict.difference)
      verdict.difference = difference;
    settle(mayVary ? Status::Inconclusive : Status::Fail,
           (mayVary ? "Vulkan lets float results vary, and from device to CPU "
                    : "from device to CPU, ") +
               run::explain(difference));
  }

  const plan::Job &job;
  Executor &executor;
  run::Backend &device;
  FloatUse floats;
  run::Verdict &verdict;
  std::string trouble;
  bool isOver = false;
};

} // namespace

Result<Opinion> compareWithDevice(WordSpan original, std::string_view mlir, Path path,
                                  run::Session &session, const run::Options &options,
                                  const std::string &distrust) {
  SPVRT_TRY(session.runner().connect(options));
  Result<std::vector<plan::Job>> jobs =
      harness::makeJobs(original, {}, options.entryPoint, options.inputs);
  Result<binary::Module> module = binary::Module::parse(original);
  Result<TemporaryFolder> folder = TemporaryFolder::create();
  if (!jobs || !module || !folder)
    return !jobs ? jobs.error() : !module ? module.error() : folder.error();

  Opinion opinion;
  run::Verdict &verdict = opinion.verdict;
  verdict.status = Status::Pass;
  verdict.device = session.runner().device().name;
  verdict.driver = session.runner().device().driver;
  auto stop = [&](Status status, const std::string &reason) {
    if (verdict.status != Status::Fail)
      verdict.status = status, verdict.reason = reason;
    return opinion;
  };
  for (const plan::Job &job : *jobs) {
    if (!job.refusal.reason.empty())
      return stop(job.refusal.status, job.refusal.reason);
    plan::Plan first = job.plan(0);
    if (first.pipelines.size() != 1 || first.steps.size() != 1 ||
        !first.pipelines.front().isCompute())
      return stop(Status::Skipped, "OpEntryPoint '" + job.entryPoint + "' is not a compute shader");

    Executor executor(mlir, job.entryPoint, path, options.timeoutSeconds, folder->path());
    Result<> heard = executor.prepare(first);
    if (heard && distrust.empty())
      heard = Hearing(job, executor, session.runner(), findFloatUse(*module), verdict).run();
    opinion.code = executor.code();
    if (!heard && heard.error().kind == ErrorKind::System)
      return heard.error();
    if (!heard) {
      std::string message = heard.error().message;
      if (heard.error().kind == ErrorKind::Unsupported)
        return stop(Status::Skipped, message.substr(message.find("error: ") + 7));
      return stop(Status::Inconclusive, "no code for the CPU: " + message);
    }
  }
  if (jobs->empty())
    return stop(Status::Skipped, "the module has no entry point");
  return distrust.empty() ? opinion : stop(Status::Inconclusive, distrust);
}

} // namespace spvrt::cpu
