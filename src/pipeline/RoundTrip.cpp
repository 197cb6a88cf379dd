#include "pipeline/RoundTrip.h"

#include "amber/Script.h"
#include "diff/Diff.h"
#include "pipeline/Checklist.h"
#include "pipeline/ScriptTrip.h"
#include "pipeline/Stages.h"
#include "support/Files.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt {
namespace {

namespace fs = std::filesystem;
using report::Check;

/// Which of several verdicts stands for all: the lowest.
int rank(Status status) {
  constexpr int kRanks[] = {3, 0, 1, 2};
  return kRanks[static_cast<size_t>(status)];
}

class Trip : Checklist {
public:
  Trip(const Job &job, const RoundTripOptions &options, run::Session &session,
       const std::function<void(const Step &)> &onStep)
      : Checklist(job, options, session, onStep), runOptions(options.run) {
    runOptions.entryPoint = options.input.entryPoint;
    runOptions.keep = job.keep;
  }

  Result<report::Shader> run() {
    std::error_code code;
    if (!job.keep.empty() && !fs::create_directories(job.keep, code) && code)
      return Error{ErrorKind::System, job.keep + ": error: cannot create: " + code.message()};

    make("input", "", [&] { return checkInput(); });
    make("mlir", unlessPassed({"input"}), [&] { return checkMlir(); });
    std::string obstacle = unlessPassed({"input", "mlir"});
    make("structure", transforms.any() ? kChangedOnPurpose : obstacle,
         [&] { return checkStructure(); });
    // GLSL goes first, so that the original runs once for both comparisons.
    make("glsl", unlessGlsl(obstacle), [&] { return checkGlsl(); });
    make("run", unlessRun(obstacle), [&] { return checkRun(); });
    make("glsl_run", unlessRun(unlessGlsl(unlessPassed({"input", "mlir", "glsl"}))),
         [&] { return checkGlslRun(); });
    std::swap(shader.checks[3], shader.checks[4]);
    if (options.cpuPath)
      make("cpu_run", unlessRun(obstacle), [&] { return checkCpuRun(); });
    if (fatal)
      return *fatal;

    current = kDetailsStep;
    if (job.details != Details::Never || !job.keep.empty())
      announcer()(kRunActivity);
    if (!job.keep.empty())
      SPVRT_TRY(stages.save(job.keep));
    if (job.details == Details::TextOnly)
      shader.stages = stages.forReport();
    else if (wantsStages())
      addDetails();
    return std::move(shader);
  }

private:
  Check checkInput() {
    Result<std::string> bytes = readInput();
    if (!bytes)
      return failure(bytes.error());
    InputOptions inputOptions = options.input;
    inputOptions.onActivity = announcer();
    Result<Input> input = parseInput(*bytes, job.path, inputOptions);
    if (!input) {
      if (Result<std::string> text = cleanText(*bytes))
        stages.input.source = std::move(*text);
      inputOptions.validate = false; // An invalid module is still worth looking at.
      if (job.details != Details::Never || !job.keep.empty())
        if (Result<Input> invalid = parseInput(*bytes, job.path, inputOptions))
          stages.input = std::move(*invalid);
      return failure(input.error());
    }
    stages.input = std::move(*input);
    shader.targetEnv = stages.input.rules.env.name;
    if (const std::string &name = options.input.entryPoint;
        !name.empty() && entryPoints(stages.input.words).empty())
      return failure(
          {ErrorKind::Usage, job.path + ": error: no entry point is called '" + name + "'"});
    return {"", Status::Pass, "", stages.input.note};
  }

  std::vector<EntryPoint> entryPoints(WordSpan words) const {
    std::vector<EntryPoint> all = findEntryPoints(words);
    if (const std::string &name = options.input.entryPoint; !name.empty())
      std::erase_if(all, [&](const EntryPoint &entry) { return entry.name != name; });
    return all;
  }

  Check checkMlir() {
    stages.mlir = throughMlir(stages.input.words, stages.input.rules, announcer(), transforms);
    shader.usageError |= stages.mlir.usageError;
    Check check{"", stages.mlir.failure.empty() ? Status::Pass : Status::Fail, stages.mlir.failure};
    blameResult(check, [](WordSpan) { return true; });
    return check;
  }

  /// The pass at fault is the first after which the result is invalid, or not `isRight`.
  void blameResult(Check &check, const std::function<bool(WordSpan)> &isRight) {
    blamePass(check, [&](const Transforms &beginning) {
      MlirLeg leg =
          throughMlir(stages.input.words, stages.input.rules, announcer(check.reason), beginning);
      return leg.failure.empty() && isRight(leg.words);
    });
  }

  Check checkStructure() {
    announcer()("the structural comparison");
    Result<std::vector<Difference>> differences = diff(stages.input.words, stages.mlir.words);
    if (!differences)
      return failure(differences.error());
    if (differences->empty())
      return {"", Status::Pass};
    std::string text = toString(*differences);
    return {"", Status::Fail,
            "not the same program: " + differences->front().what + "\n" + std::string(trim(text))};
  }

  Check checkGlsl() {
    std::vector<EntryPoint> entries = entryPoints(stages.mlir.words);
    if (entries.empty())
      return {"", Status::Skipped, "GLSL cannot say a module that has no entry point"};
    for (const EntryPoint &entry : entries)
      stages.glsl.push_back(throughGlsl(stages.mlir.words, stages.input.rules, entry, announcer()));
    const GlslLeg &worst =
        *std::ranges::min_element(stages.glsl, {}, [](auto &leg) { return rank(leg.status); });
    bool needsName = entries.size() > 1 && worst.status != Status::Pass;
    return {"", worst.status,
            worst.reason + (needsName ? "\nin entry point " + worst.entryPoint.name : "")};
  }

  /// The verdicts on the candidates, or on all of them the error that prevented the run.
  std::vector<Check> compare(const std::vector<run::Candidate> &candidates,
                             const run::Options &settings) {
    auto verdicts = session.compare(stages.input.words, candidates, settings);
    if (!verdicts && verdicts.error().kind != ErrorKind::Usage)
      fatal = verdicts.error();
    if (!verdicts)
      return {candidates.size(), failure(verdicts.error())};
    std::vector<Check> checks;
    for (const run::Verdict &verdict : *verdicts) {
      checks.push_back(toCheck(verdict));
      stages.pictures.insert(stages.pictures.end(), verdict.pictures.begin(),
                             verdict.pictures.end());
    }
    return checks;
  }

  std::vector<run::Candidate> candidates() const {
    std::vector<run::Candidate> result{{"run", stages.mlir.words, ""}};
    for (size_t i = 0; i < stages.glsl.size() && unlessPassed({"glsl"}).empty(); ++i)
      result.push_back({i == 0 ? "glsl_run" : "glsl_run-" + std::to_string(i + 1),
                        stages.glsl[i].words, stages.glsl[i].entryPoint.name});
    return result;
  }

  Check checkRun() {
    announcer()(kRunActivity);
    runs = compare(candidates(), runOptions);
    Check check = runs.front();
    blameResult(check, [&](WordSpan words) {
      announcer(check.reason)(kRunActivity);
      run::Options settings = runOptions;
      settings.keep.clear();
      return compare({{"run", words, ""}}, settings).front().status != Status::Fail;
    });
    return check;
  }

  Check checkCpuRun() {
    announcer()(kRunActivity);
    const Check &run = *shader.find("run");
    Result<cpu::Opinion> opinion = cpu::compareWithDevice(
        stages.input.words, stages.mlir.passed.empty() ? stages.mlir.mlir : stages.mlir.passed,
        *options.cpuPath, session, runOptions,
        run.status == Status::Pass || run.status == Status::Fail
            ? ""
            : "the device gives no result to compare with: " + run.reason);
    if (!opinion)
      return failure(opinion.error());
    (options.cpuPath == cpu::Path::Llvm ? stages.llvmIr : stages.cpp) = std::move(opinion->code);
    return toCheck(opinion->verdict);
  }

  Check checkGlslRun() {
    if (runs.empty())
      return {"", Status::Skipped, "the run check did not finish"};
    auto worst = std::min_element(runs.begin() + 1, runs.end(),
                                  [](auto &a, auto &b) { return rank(a.status) < rank(b.status); });
    Check check = *worst;
    if (check.status == Status::Fail && !shader.usageError && !fatal)
      blame(check, stages.glsl[worst - runs.begin() - 1].entryPoint);
    return check;
  }

  /// Takes the original through GLSL too, to tell which leg changed the bits.
  void blame(Check &check, const EntryPoint &entryPoint) {
    OnActivity announce = announcer(check.reason);
    GlslLeg direct = throughGlsl(stages.input.words, stages.input.rules, entryPoint, announce);
    Check original;
    if (direct.status == Status::Pass) {
      announce(kRunActivity);
      run::Options settings = runOptions;
      settings.keep.clear();
      original = compare({{"original", direct.words, entryPoint.name}}, settings).front();
    }
    std::string finding = "unknown";
    std::string remark = "the original's own GLSL could not be compared";
    if (original.status == Status::Pass) {
      finding = "passes";
      remark = "the original's own GLSL passes, so the trip through MLIR is the cause";
    } else if (original.status == Status::Fail && original.reason == check.reason) {
      finding = "fails the same way";
      remark = "the original module fails the same way, so the trip through GLSL is the cause";
    } else if (original.status == Status::Fail) {
      finding = "fails otherwise";
      remark = "the original's own GLSL fails too, but otherwise: " + original.reason;
    }
    check.reason += "; " + remark;
    check.fields.insert(check.fields.find('{') + 1, R"("original":")" + finding + "\",");
  }

  /// Pictures take time to encode, so without `keep` they come from a second run, when wanted.
  void addDetails() {
    Result<TemporaryFolder> scratch = TemporaryFolder::create();
    auto wasCompared = [](const Check &c) { return c.status == Status::Pass || c.failed(false); };
    if (scratch && job.keep.empty() && std::ranges::any_of(runs, wasCompared)) {
      runOptions.keep = scratch->path();
      compare(candidates(), runOptions);
    }
    shader.stages = stages.forReport();
    if (std::optional<report::Stage> picture = stages.controlFlow())
      shader.stages.push_back(std::move(*picture));
  }

  run::Options runOptions;
  Stages stages;
  /// For the exported module, and then for the GLSL of each entry point.
  std::vector<Check> runs;
};

} // namespace

Result<report::Shader> roundTrip(const Job &job, const RoundTripOptions &options,
                                 run::Session &session,
                                 const std::function<void(const Step &)> &onStep) {
  if (amber::isScript(job.path, job.bytes.value_or("")))
    return roundTripScript(job, options, session, onStep);
  return Trip(job, options, session, onStep).run();
}

} // namespace spvrt
