#pragma once

#include "run/plan/Job.h"
#include "spvrt/Run.h"

// A bundle is a folder with all that is needed to reach the verdicts of some shaders on another
// machine. `bundle.json` holds the options, and names a file for each shader with its digest.

namespace spvrt::run {

/// The bytes of a shader's file in a bundle.
std::string encodeForBundle(const plan::Workload &shader);

/// Writes a bundle, a shader at a time. Until `finish`, an earlier bundle in the folder stays
/// whole.
class BundleWriter {
public:
  /// The folder must be absent, empty, or a bundle that nobody else is writing.
  static Result<BundleWriter> create(const std::filesystem::path &folder, const Options &options);

  Result<> add(const plan::Workload &shader) { return add(shader.path, encodeForBundle(shader)); }
  Result<> add(const std::string &path, std::string_view encoded);
  Result<> finish();

private:
  struct Draft;
  std::filesystem::path folder;
  std::shared_ptr<Draft> draft;
};

/// Reads a bundle, a shader at a time. Damage is an error that names the file.
class BundleReader {
public:
  static Result<BundleReader> open(const std::filesystem::path &folder);

  size_t size() const;
  Result<plan::Workload> read(size_t index) const;
  /// A digest of the files that `read` last read.
  const std::string &lastDigest() const { return digest; }
  /// A digest of the options.
  std::string optionsDigest() const;

  /// With the timeout, the tolerance and the other options of a comparison that it was made with.
  Options options;

private:
  struct Manifest;
  std::filesystem::path folder;
  std::shared_ptr<Manifest> manifest;
  mutable std::string digest;
};

} // namespace spvrt::run
