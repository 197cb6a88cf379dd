#pragma once

#include "spvrt/Core.h"

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

namespace spvrt {

class Process;

constexpr uint64_t kLargestFile = uint64_t{1} << 30;

/// The bytes of a file, or of standard input for `-`. More than `kLargestFile` are an error.
Result<std::string> readFile(const std::filesystem::path &path);

/// While it lives, it lists the files that this thread reads with `readFile`.
class ReadLog {
public:
  ReadLog();
  ReadLog(const ReadLog &) = delete;
  ReadLog &operator=(const ReadLog &) = delete;
  ~ReadLog();

  /// For a file that was looked for, and would have been read.
  static void noteMissing(const std::filesystem::path &path);

  /// The digest of each, or "" if it could not be read.
  std::map<std::string, std::string> files;

private:
  ReadLog *outer;
};

/// What a ReadLog would list for a regular file now.
std::string digestOfFile(const std::filesystem::path &path);

/// Writes a file, or standard output for `-`. A regular file is replaced whole or not at all.
Result<> writeFile(const std::filesystem::path &path, std::string_view bytes);

/// Also creates the folders above it. It may exist.
Result<> createFolder(const std::filesystem::path &path);

/// A new, private folder, which is removed with its contents when this object is destroyed or the
/// process is killed.
class TemporaryFolder {
public:
  /// Its path is `prefix` and some letters. By default it lies in the system's temporary folder.
  static Result<TemporaryFolder> create(std::filesystem::path prefix = {});
  TemporaryFolder(TemporaryFolder &&other) noexcept;
  ~TemporaryFolder();

  const std::filesystem::path &path() const { return folder; }

private:
  explicit TemporaryFolder(std::filesystem::path folder);

  std::filesystem::path folder;
  std::unique_ptr<Process> remover;
};

} // namespace spvrt
