#pragma once

#include "check/subjects/Forms.h"
#include "run/plan/Job.h"

namespace spvrt {

/// The modules to check, and the source of their launches.
class Subject {
public:
  virtual ~Subject() = default;

  /// What a subject has, and so which checks apply to it.
  enum class Trait : uint8_t { Any, RoundTrip, Expectations };
  virtual bool has(Trait trait) const { return trait != Trait::Expectations; }

  /// Fills `shaders` from the bytes of the file, and gives the verdict of `input`.
  virtual Verdict load(std::string_view bytes, const InputOptions &options) = 0;
  /// After a failure of `load`, keeps what is still worth looking at.
  virtual void loadInvalid(std::string_view, const InputOptions &) {}

  /// The entry points of a shader's exported module that go back to GLSL.
  virtual std::vector<EntryPoint> entryPoints(size_t shader) const = 0;

  /// Compares the originals among `forms` with their exported modules, and perhaps with their GLSL.
  /// The verdicts are `run`, then those on GLSL, and last any on expectations.
  virtual Result<plan::Workload> makeRuns(std::span<const Forms> forms, bool withGlsl,
                                          const run::Options &options) const = 0;

  std::string path;
  std::vector<Forms> shaders;
};

/// A shader in any language, which is compared with its own round trip.
std::unique_ptr<Subject> makeShaderSubject(const std::string &path);

/// A shader that is compared with another version, in the file `second`, which may have been read
/// and may have options of its own.
std::unique_ptr<Subject> makePairSubject(const std::string &path, const std::string &second,
                                         std::optional<std::string> secondBytes,
                                         std::optional<InputOptions> secondOptions);

} // namespace spvrt
