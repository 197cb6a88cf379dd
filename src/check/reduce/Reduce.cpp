#include "check/reduce/Reduce.h"

#include "check/reduce/Shrink.h"
#include "check/report/Formats.h"
#include "check/subjects/Record.h"
#include "run/amber/Script.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>

namespace spvrt::reduce {
namespace {

constexpr const char *kAssembly = "reduced.spvasm";
constexpr std::array<std::string_view, 2> kStems{"reduced", "reduced-against"};

/// The first under which the input still fails is used.
constexpr Tidying kTidyings[] = {
    {},
    {.removesNames = false},
    {.removesDead = false, .removesNames = false},
    {.definesUndefined = false, .removesDead = false, .removesNames = false}};

/// With the comment that gives it its environment again.
Result<std::string> assemblyOf(const Input &input) {
  Result<std::string> text = disassemble(input.words);
  return text ? formatted("; target-env: {}\n{}", input.rules.env.name, *text) : text;
}

/// The first version of a candidate, and any second.
std::vector<Source *> sourcesOf(Candidate &candidate) {
  if (!candidate.against)
    return {&candidate};
  return {&candidate, &*candidate.against};
}

/// The same shaders as binary modules. Nothing if one cannot be read.
std::optional<Candidate> asModules(Candidate candidate) {
  auto stem = kStems.begin();
  for (Source *source : sourcesOf(candidate)) {
    Result<Input> input = parseInput(source->bytes, source->path, source->input);
    if (!input)
      return std::nullopt;
    *source = {formatted("{}.spv", *stem++),
               std::string(asBytes(input->words)),
               {.env = input->rules.env,
                .entryPoint = source->input.entryPoint,
                .scalarBlockLayout = input->rules.scalarBlockLayout}};
  }
  return candidate;
}

size_t instructionsIn(Candidate candidate) {
  size_t count = 0;
  for (const Source *source : sourcesOf(candidate))
    count += countInstructions(parseInput(source->bytes, source->path, source->input)->words);
  return count;
}

class Reducer {
public:
  explicit Reducer(const Request &request)
      : request(request), oracle(request),
        best{{request.path, request.bytes, request.pool.checks.input}, {}, request.against},
        isScript(amber::isScript(request.path, request.bytes)) {}

  Result<Reduction> run() {
    SPVRT_TRY(findFailure());
    SPVRT_TRY(best.against ? reducePair() : reduceShader());
    reduction.isComplete = !request.shouldStop();
    describeResult();
    if (oracle.error)
      return *oracle.error;
    return std::move(reduction);
  }

private:
  Error refusal(const std::string &why, ErrorKind kind = ErrorKind::Usage) const {
    return {kind, request.path + ": error: " + why};
  }

  Result<> reduceShader() {
    if (std::optional<Tidying> tidying = beginWithModule())
      reduceModule(*tidying);
    else if (!oracle.isOver())
      SPVRT_TRY(reduceText());
    if (oracle.needsLaunch() && !isScript)
      shrinkLaunch(oracle, best, keepsFailure);
    return {};
  }

  Result<> reducePair() {
    std::optional<Candidate> modules = asModules(best);
    if (!modules || failure.name == "input")
      return Error{ErrorKind::Usage,
                   failure.reason + "\nnote: reduce a version that is not valid without --against"};
    best = std::move(*modules);
    reduction.moduleOptions = best.input;
    reduction.moduleOptions->scalarBlockLayout |= best.against->input.scalarBlockLayout;
    oracle.progress = {instructionsIn(best), instructionsIn(best), "instruction"};
    auto shrinkWith = [&](const Arguments &launch) {
      best.launch = launch;
      return shrinkPair(oracle, best);
    };
    if (std::ranges::none_of(launches(), shrinkWith) && !oracle.isOver())
      return refusal("the failure does not show in the SPIR-V alone, or it does not repeat",
                     ErrorKind::Unsupported);
    takeAssembly();
    return {};
  }

  Result<> findFailure() {
    std::optional<report::Shader> shader = oracle.check(best, {});
    if (!shader)
      return oracle.error.value_or(refusal("it was stopped before any check had failed"));
    const report::Check *first = firstFailure(*shader);
    if (!first)
      return refusal("no check fails with these options, so there is nothing to reduce; --require "
                     "makes a check fail unless it passes");
    if (first->kind == Kind::UsageError)
      return Error{ErrorKind::Usage, first->reason};
    if (first->kind == Kind::OriginalMissesExpectation)
      return refusal("the script misses its own expectation, as it would after any reduction");
    const report::Check *interface = shader->find("interface");
    oracle.interfaceDiffers = interface && interface->status == Status::Fail;
    failure = *first;
    oracle.aimAt(failure);
    request.onFailure(failure);
    return {};
  }

  /// One launch is much quicker than a search, so each try has only the one that failed if it can.
  std::vector<Arguments> launches() const {
    if (!oracle.needsLaunch() || isScript)
      return {{}};
    Arguments repeat = failure.verdict ? failure.verdict->repeatOptions : Arguments();
    std::vector<Arguments> all{repeat.empty() ? Arguments{"--fill", "plain"} : repeat};
    if (failure.verdict && failure.verdict->difference) // The launch before it was shrunk
      all.push_back({"--fill", failure.verdict->difference->fill});
    all.emplace_back();
    return all;
  }

  bool begin(const Candidate &candidate) {
    bool fails = oracle.begin(candidate);
    if (fails)
      best = candidate;
    return fails;
  }

  /// Nothing unless the failure shows in the input's SPIR-V alone.
  std::optional<Tidying> beginWithModule() {
    if (isScript || failure.name == "input")
      return std::nullopt;
    std::optional<Candidate> module = asModules(best);
    if (!module)
      return std::nullopt;
    const Traced whole(*wordsFromBytes(module->bytes));
    for (const Arguments &launch : launches())
      for (Tidying tidying : kTidyings) {
        Traced tidied = tidy(whole, tidying);
        module->bytes = asBytes(tidied.words);
        module->launch = launch;
        if (!begin(*module))
          continue;
        reduction.moduleOptions = module->input;
        oracle.progress = {whole.origins.size(), tidied.origins.size(), "instruction",
                           oracle.progress.tries};
        return tidying;
      }
    return std::nullopt;
  }

  /// The disassembler cannot say all that a binary can, such as the bits of some NaNs.
  bool takeAssembly() {
    Candidate text = best;
    for (Source *source : sourcesOf(text)) {
      Result<std::string> assembly =
          assemblyOf(*parseInput(source->bytes, source->path, source->input));
      source->path = std::filesystem::path(source->path).replace_extension(".spvasm");
      source->bytes = assembly ? *assembly : "";
      source->input.env.reset();
    }
    if (std::optional<report::Shader> shader = oracle.check(text, {}, false);
        !shader || !oracle.isTheFailure(*shader)) {
      reduction.notes.emplace_back("the assembly does not fail this way, but the binary does");
      return false;
    }
    best = std::move(text);
    return true;
  }

  void reduceModule(Tidying tidying) {
    if (oracle.needsLaunch())
      tryOneWorkgroup(best, keepsFailure);
    Result<> shrunk = shrinkModule(oracle, best, tidying);
    if (!shrunk)
      reduction.notes.push_back(shrunk.error().message + "; so whole lines were removed instead");
    if (!takeAssembly() || shrunk)
      return;
    Progress counted = oracle.progress;
    shrinkText(oracle, best);
    counted.tries = oracle.progress.tries;
    counted.now = instructionsIn(best);
    oracle.progress = counted;
  }

  Result<> reduceText() {
    Candidate text = best;
    if (Result<Words> words = wordsFromBytes(best.bytes)) {
      Result<std::string> assembly = disassemble(*words);
      text = {{kAssembly, assembly ? *assembly : "", best.input}};
      // What is said of an instruction of a binary is said of a line of its assembly.
      std::optional<report::Shader> shader = oracle.check(text);
      if (const report::Check *same = shader ? firstFailure(*shader) : nullptr;
          assembly && same && same->name == failure.name && same->kind == failure.kind)
        oracle.aimAt(*same);
    }
    auto beginWith = [&](const Arguments &launch) { return text.launch = launch, begin(text); };
    if (!cleanText(text.bytes) || std::ranges::none_of(launches(), beginWith))
      return oracle.isOver() ? Result<>()
                             : refusal("the failure shows neither in its SPIR-V alone nor in its "
                                       "text, or it does not repeat",
                                       ErrorKind::Unsupported);
    size_t lines = splitLines(best.bytes).size();
    oracle.progress = {lines, lines, "line", oracle.progress.tries};
    shrinkText(oracle, best);
    return {};
  }

  void describeResult() {
    reduction.progress = oracle.progress;
    reduction.launch = best.launch;
    reduction.file = "reduced" + std::filesystem::path(best.path).extension().string();
    reduction.files[reduction.file] = best.bytes;
    if (best.against) {
      reduction.againstFile = best.against->path;
      reduction.files[reduction.againstFile] = best.against->bytes;
    }
    reduction.verdicts =
        oracle.check(best, {.lines = Lines::IfInDoubt}, false).value_or(report::Shader());
    if (!oracle.isTheFailure(reduction.verdicts))
      reduction.notes.emplace_back(
          "the last check gave another verdict, so the failure comes and goes");
    if (oracle.startsUndefined)
      reduction.notes.emplace_back(
          "the input's own result is undefined, or rests on memory that it never writes");
    if (isScript || failure.name == "input")
      return;
    Result<Input> input = parseInput(best.bytes, best.path, best.input);
    if (!input)
      return;
    addOtherForms();
    Result<std::string> script = record(*input, oracle.optionsFor(best).run, oracle.session);
    if (script)
      reduction.files["reduced.amber"] = *script;
    else
      reduction.notes.push_back("there is no AmberScript: " + script.error().message);
  }

  void addOtherForms() {
    Candidate glsl = best;
    auto stem = kStems.begin();
    bool isNew = true;
    for (Source *source : sourcesOf(glsl)) {
      Result<Input> input = parseInput(source->bytes, source->path, source->input);
      if (Result<std::string> assembly = assemblyOf(*input))
        reduction.files.try_emplace(formatted("{}.spvasm", *stem), *assembly);
      isNew &= turnIntoGlsl(*source, *input, *stem++) &&
               reduction.files.try_emplace(source->path, source->bytes).second;
    }
    if (!isNew)
      return;
    // SPIRV-Cross gives a name to each block that has none.
    if (std::optional<report::Shader> again = oracle.check(glsl, {}, false);
        !again || !oracle.isTheFailure(*again, /*inAnyOutput=*/true))
      reduction.notes.push_back(glsl.path +
                                " is for reading: once compiled, it does not fail this way");
  }

  /// In the worker, since SPIRV-Cross may be what crashes.
  bool turnIntoGlsl(Source &source, const Input &input, std::string_view stem) {
    std::vector<EntryPoint> entries = findEntryPoints(input.words);
    RoundTripOptions plain{.input = source.input, .run = request.pool.checks.run, .noRun = true};
    report::Shader shader =
        oracle.check({source}, {.details = Details::TextOnly, .options = plain}, false)
            .value_or(report::Shader());
    auto stage = std::ranges::find_if(shader.stages, &report::Stage::isFinalGlsl);
    const report::Check *made = shader.find("glsl");
    if (stage == shader.stages.end() || !made || made->status != Status::Pass) {
      reduction.notes.push_back(
          formatted("there is no GLSL: {}", made ? firstLine(made->reason) : ""));
      return false;
    }
    std::erase_if(entries, [&](const EntryPoint &entry) {
      return !source.input.entryPoint.empty() && entry.name != source.input.entryPoint;
    });
    source = {formatted("{}.{}", stem, toString(*entries.front().stage)),
              stage->content,
              {.entryPoint = source.input.entryPoint}};
    return true;
  }

  const Request &request;
  Oracle oracle;
  const LaunchTest keepsFailure = [this](const Candidate &each) {
    return oracle.keepsFailure(each);
  };
  Candidate best;
  bool isScript;
  report::Check failure;
  Reduction reduction;
};

} // namespace

Result<Reduction> reduce(const Request &request) { return Reducer(request).run(); }

} // namespace spvrt::reduce
