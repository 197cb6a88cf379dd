// The subjects whose launches are generated: a shader alone, and a pair of versions.

#include "check/subjects/Subject.h"
#include "run/judge/Sources.h"
#include "run/search/Jobs.h"
#include "support/Format.h"
#include "support/Text.h"

namespace spvrt {
namespace {

Verdict verdictOn(const Input &input) {
  return input.violation.empty() ? Verdict::pass()
                                 : Verdict::fail(Kind::InvalidForVulkan, input.violation);
}

class ShaderSubject : public Subject {
public:
  explicit ShaderSubject(const std::string &file) {
    path = file;
    shaders.resize(1);
  }

  Verdict load(std::string_view bytes, const InputOptions &options) override {
    entryPoint = options.entryPoint;
    Result<Input> input = parseInput(bytes, path, options);
    if (!input)
      return failureOf(input.error(), Kind::InvalidInput);
    shaders[0].input = std::move(*input);
    if (!entryPoint.empty() && chosenIn(shaders[0].input.words).empty())
      return Verdict::fail(Kind::UsageError,
                           formatted("{}: error: no entry point is called '{}'", path, entryPoint));
    return verdictOn(shaders[0].input);
  }

  void loadInvalid(std::string_view bytes, const InputOptions &options) override {
    InputOptions lenient = options;
    lenient.validate = false;
    if (Result<Input> invalid = parseInput(bytes, path, lenient))
      shaders[0].input = std::move(*invalid);
    else if (Result<std::string> text = cleanText(bytes))
      shaders[0].input.source = std::move(*text);
  }

  std::vector<EntryPoint> entryPoints(size_t) const override {
    return chosenIn(shaders[0].mlir.words);
  }

  Result<plan::Workload> makeRuns(std::span<const Forms> forms, bool withGlsl,
                                  const run::Options &options) const override {
    std::vector<run::Candidate> candidates{{"run", forms[0].mlir.words, secondEntryPoint()}};
    for (size_t i = 0; withGlsl && i < forms[0].glsl.size(); ++i)
      candidates.push_back({i == 0 ? "glsl_run" : formatted("glsl_run-{}", i + 1),
                            forms[0].glsl[i].words, forms[0].glsl[i].entryPoint.name,
                            run::Likeness::Recompiled});
    plan::Sources sources = run::makeSources(forms[0].input.words, candidates, options);
    for (size_t i = 0; i < candidates.size(); ++i) {
      const Proven &proven = i == 0 ? forms[0].mlir.proven : forms[0].glsl[i - 1].proven;
      sources.candidates[i].focus = proven.focus;
      if (run::Likeness &likeness = sources.candidates[i].likeness;
          likeness != run::Likeness::SameProgram)
        likeness = proven.likeness.value_or(likeness);
    }
    sources.keepsHost = has(Trait::RoundTrip);
    Result<plan::Workload> workload = search::makeWorkload(std::move(sources));
    if (workload)
      workload->path = path;
    return workload;
  }

protected:
  /// The entry point of the original for which the second version stands, if not for all.
  virtual std::string secondEntryPoint() const { return {}; }

  std::string entryPoint;

private:
  std::vector<EntryPoint> chosenIn(WordSpan words) const {
    std::vector<EntryPoint> all = findEntryPoints(words);
    if (!entryPoint.empty())
      std::erase_if(all, [&](const EntryPoint &entry) { return entry.name != entryPoint; });
    return all;
  }
};

/// The second version takes the place of the exported module.
class PairSubject final : public ShaderSubject {
public:
  PairSubject(const std::string &first, std::string second, std::optional<std::string> bytes,
              std::optional<InputOptions> options)
      : ShaderSubject(first), second(std::move(second)), secondBytes(std::move(bytes)),
        secondOptions(std::move(options)) {}

  bool has(Trait trait) const override { return trait == Trait::Any; }

  Verdict load(std::string_view bytes, const InputOptions &options) override {
    Verdict first = ShaderSubject::load(bytes, options);
    if (!first.passed() && first.kind != Kind::InvalidForVulkan)
      return first;
    InputOptions own = secondOptions.value_or(options);
    own.waivesVulkanRules = !first.passed();
    own.onActivity = [&](std::string_view activity) {
      announce(options.onActivity, formatted("{}, on {},", activity, second));
    };
    Result<Input> input =
        secondBytes ? parseInput(*secondBytes, second, own) : loadInput(second, own);
    if (!input)
      return failureOf(input.error(), Kind::InvalidInput);
    if (!input->violation.empty()) { // It may break only those rules that the original breaks.
      ValidateOptions rules = input->rules;
      rules.waivedRules = shaders[0].input.rules.waivedRules;
      if (Result<> valid = validate(input->words, rules); !valid)
        return Verdict::fail(Kind::InvalidInput, second + ": error: " + valid.error().message);
    }
    shaders[0].mlir.words = input->words;
    shaders[0].second = std::move(*input);
    return first;
  }

private:
  std::string secondEntryPoint() const override { return entryPoint; }

  std::string second;
  std::optional<std::string> secondBytes;
  std::optional<InputOptions> secondOptions;
};

} // namespace

std::unique_ptr<Subject> makeShaderSubject(const std::string &path) {
  return std::make_unique<ShaderSubject>(path);
}

std::unique_ptr<Subject> makePairSubject(const std::string &path, const std::string &second,
                                         std::optional<std::string> secondBytes,
                                         std::optional<InputOptions> secondOptions) {
  return std::make_unique<PairSubject>(path, second, std::move(secondBytes),
                                       std::move(secondOptions));
}

} // namespace spvrt
