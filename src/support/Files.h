#pragma once

#include "spvrt/Core.h"

#include <filesystem>
#include <string>
#include <string_view>

namespace spvrt {

constexpr uint64_t kLargestFile = uint64_t{1} << 30;

/// The bytes of a file, or of standard input for `-`. More than `kLargestFile` are an error.
Result<std::string> readFile(const std::filesystem::path &path);

/// Writes a file, or standard output for `-`. A regular file is replaced whole or not at all.
Result<> writeFile(const std::filesystem::path &path, std::string_view bytes);

/// A new, private folder, which is removed with its contents when this object is destroyed.
class TemporaryFolder {
public:
  static Result<TemporaryFolder> create();
  TemporaryFolder(TemporaryFolder &&other) noexcept { folder.swap(other.folder); }
  ~TemporaryFolder();

  const std::filesystem::path &path() const { return folder; }

private:
  explicit TemporaryFolder(std::filesystem::path folder) : folder(std::move(folder)) {}

  std::filesystem::path folder;
};

} // namespace spvrt
