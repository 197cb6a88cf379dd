#pragma once

#include "amber/Script.h"
#include "pipeline/Stages.h"
#include "plan/Job.h"

namespace spvrt {

/// An AmberScript, and the forms that each of its shaders takes.
class ScriptModules {
public:
  /// Reads the script and compiles its shaders. Of the options, those that name a stage or an entry
  /// point are ignored, and an environment counts only where the script names none.
  static Result<ScriptModules> load(std::string_view bytes, const std::filesystem::path &path,
                                    const InputOptions &options);

  // Each makes its check on every shader, and returns the worst verdict.
  report::Check throughMlir(const OnActivity &onActivity, const Transforms &transforms = {});
  report::Check compareStructure() const;
  report::Check throughGlsl(const OnActivity &onActivity);

  /// Compares the originals with the results of `throughMlir` and, if asked, of `throughGlsl`. The
  /// verdicts are `run`, perhaps `glsl_run`, and last `expect`.
  plan::Job makeJob(bool withGlsl) const;

  amber::Script script;
  /// In the order of `script.shaders`.
  std::vector<Stages> stages;

private:
  template <typename Make>
  report::Check worstOf(Make make) const;
};

} // namespace spvrt
