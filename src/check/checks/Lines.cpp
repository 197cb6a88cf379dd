#include "check/checks/Lines.h"

#include "check/lines/Locate.h"
#include "check/lines/Sources.h"
#include "ir/translate/Kernels.h"

#include <algorithm>

namespace spvrt {
namespace {

using namespace lines;

/// The modules of a shader, each with its lines once they are asked for.
class Versions {
public:
  explicit Versions(const Walk &walk) : walk(walk), forms(walk.subject->shaders.front()) {}

  const LineTable &original() {
    return table(forms.input.words,
                 [&] { return linesOfInput(forms.input, walk.job.path, walk.options.input); });
  }

  const LineTable &second() {
    return table(forms.mlir.words, [&] {
      return forms.second ? linesOfInput(*forms.second, walk.job.against,
                                         walk.job.againstInput.value_or(walk.options.input))
                          : transformed();
    });
  }

  const LineTable &recompiled(size_t leg) {
    const GlslLeg &own = forms.glsl[leg];
    return table(own.words, [&] {
      // It was compiled for the oldest Vulkan that takes it, which its version tells.
      TargetEnv env = own.words[1] == forms.input.rules.env.spirv
                          ? forms.input.rules.env
                          : candidateEnvs(own.words).front();
      return linesOfGlsl({glslFileName(leg), own.glsl, true}, own.words,
                         {.stage = *own.entryPoint.stage,
                          .env = env,
                          .entryPoint = own.entryPoint.name,
                          .otherDialects = false});
    });
  }

  /// Only for a valid module.
  const ModuleWithLines &version(const Words &words, const LineTable &lines) {
    return versions.try_emplace(&words, words, lines).first->second;
  }

  std::vector<File> files;

private:
  const LineTable &table(const Words &words, const std::function<LineTable()> &make) {
    if (auto found = tables.find(&words); found != tables.end())
      return found->second;
    LineTable made = make();
    for (const File &file : made.files())
      if (!file.text.empty() && std::ranges::count(files, file.name, &File::name) == 0)
        files.push_back(file);
    return tables[&words] = std::move(made);
  }

  /// A copy of the input takes the same way through MLIR, with its lines as locations.
  LineTable transformed() {
    if (original().files().empty())
      return {};
    Input marked{.words = writeLines(original(), forms.input.words), .rules = forms.input.rules};
    Transforms transforms = walk.options.transforms;
    // A kernel has been through passes before it is lowered, and has kept its locations so far.
    if (const std::string &kernel = forms.mlir.liftedPassed;
        !forms.input.unlowered.empty() && !kernel.empty()) {
      // Where its ops stand in the text after the passes says nothing of the user's file.
      Result<std::string> located = toBytecode(kernel, kUnloweredName);
      Result<Words> lowered = located ? exportModule(*located, kUnloweredName) : located.error();
      if (!lowered)
        return {};
      marked.words =
          writeLines(linesOfMlir(*located, kUnloweredName, original().files().front()), *lowered);
      marked.rules = rulesForLowered(forms.input.rules, *lowered);
      transforms.scfPasses.reset();
    }
    MlirLeg leg = throughMlir(marked, {}, transforms);
    return transferLines(readLines(leg.words, original().files()), leg.words, forms.mlir.words);
  }

  const Walk &walk;
  const Forms &forms;
  std::map<const Words *, LineTable> tables;
  std::map<const Words *, ModuleWithLines> versions;
};

} // namespace

FoundLines addLines(Walk &walk, std::map<std::string_view, Verdict> &verdicts) {
  if (walk.job.lines == Lines::Never || walk.subject->has(Subject::Trait::Expectations) ||
      !walk.hasInput())
    return {};
  const Forms &forms = walk.subject->shaders.front();
  auto shared = std::make_shared<Versions>(walk);
  Versions &versions = *shared;
  auto wanted = [&](std::string_view check) -> Verdict * {
    auto found = verdicts.find(check);
    if (found == verdicts.end() || (walk.job.lines != Lines::Always && found->second.passed() &&
                                    !found->second.evidence.isThin()))
      return nullptr;
    walk.announcer()("looking for source lines");
    return &found->second;
  };
  auto locate = [&](Verdict &verdict, Relation relation, const Words &words, auto linesOfSecond) {
    locateRun(verdict, relation, [&](size_t number) -> const ModuleWithLines & {
      return number == 0 ? versions.version(forms.input.words, versions.original())
                         : versions.version(words, linesOfSecond());
    });
  };

  if (Verdict *verdict = wanted("structure"); verdict && verdict->kind == Kind::StructureDiffers)
    if (Result<std::vector<Difference>> differences = diff(forms.input.words, forms.mlir.words, 1))
      for (const Difference &difference : *differences)
        verdict->lines = linesOfDifference(difference, versions.original(), versions.second());
  for (std::string_view check : {"proof", "run", "simulation"})
    if (Verdict *verdict = wanted(check))
      locate(*verdict, forms.second ? Relation::OtherSource : Relation::Transformed,
             forms.mlir.words, [&]() -> const LineTable & { return versions.second(); });
  for (auto [check, leg] :
       {std::pair("glsl_proof", walk.unprovedLeg), std::pair("glsl_run", walk.worstLeg)})
    if (Verdict *verdict = leg ? wanted(check) : nullptr)
      locate(*verdict, Relation::Recompiled, forms.glsl[*leg].words,
             [&]() -> const LineTable & { return versions.recompiled(*leg); });
  return {versions.files, [shared](bool isSecond) -> const LineTable & {
            return isSecond ? shared->second() : shared->original();
          }};
}

} // namespace spvrt
