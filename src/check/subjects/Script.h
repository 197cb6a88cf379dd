#pragma once

#include "check/subjects/Subject.h"
#include "run/amber/Script.h"

namespace spvrt {

/// An AmberScript: several shaders, and the one launch that the script describes.
class ScriptSubject final : public Subject {
public:
  explicit ScriptSubject(const std::string &file) { path = file; }

  bool has(Trait) const override { return true; }

  /// Of the options, those that name a stage or an entry point are ignored, and an environment
  /// counts only where the script names none.
  Verdict load(std::string_view bytes, const InputOptions &options) override;
  std::vector<EntryPoint> entryPoints(size_t shader) const override;
  Result<plan::Workload> makeRuns(std::span<const Forms> forms, bool withGlsl,
                                  const run::Options &options) const override;

  /// Its shaders are in the order of `shaders`.
  amber::Script script;

private:
  Result<> compileShaders(InputOptions options);

  /// Set if the script uses a part of the language that is not run.
  plan::Refusal unsupported;
};

} // namespace spvrt
