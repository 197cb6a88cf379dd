#pragma once

#include "run/plan/Job.h"
#include "spvrt/Run.h"

// A bundle is a folder with all that is needed to reach the verdicts of some shaders on another
// machine. `bundle.json` lists the rest: for a shader the sources from which its launches are
// generated, and for a script its modules as `.spv` files and its plan as a `.cbor` file.

namespace spvrt::run {

/// Writes a bundle, a shader at a time. The folder is a bundle only once `finish` has succeeded.
class BundleWriter {
public:
  /// The folder must be absent, empty, or a bundle, which `finish` replaces.
  static Result<BundleWriter> create(const std::filesystem::path &folder, const Options &options);

  Result<> add(const plan::Workload &shader);
  Result<> finish();

private:
  struct Manifest;
  std::filesystem::path folder;
  std::shared_ptr<Manifest> manifest;
};

/// Reads a bundle, a shader at a time. Damage is an error that names the file.
class BundleReader {
public:
  static Result<BundleReader> open(const std::filesystem::path &folder);

  size_t size() const;
  Result<plan::Workload> read(size_t index) const;

  /// With the timeout, the tolerance and the other options of a comparison that it was made with.
  Options options;

private:
  struct Manifest;
  std::filesystem::path folder;
  std::shared_ptr<Manifest> manifest;
};

} // namespace spvrt::run
