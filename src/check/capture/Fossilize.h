#pragma once

#include "check/capture/Use.h"

#include <filesystem>
#include <iosfwd>
#include <set>

// Reads the archives in which Fossilize, and so Steam, records the pipelines of an application.
// Only one entry is in memory at a time. No message has a file's name.

namespace spvrt::capture {

bool hasArchiveMagic(std::string_view bytes);

/// Whether a regular file has the suffix `.foz`, or starts as an archive.
bool isArchive(const std::filesystem::path &path);

struct ArchiveIndex {
  struct Module {
    /// Where its entry starts.
    uint64_t offset = 0;
    std::set<Use> uses;
  };
  /// By their hashes, in 16 digits.
  std::map<std::string, Module> modules;
  /// By offset, what is wrong with the pipelines and the stretches that cannot be read.
  std::map<uint64_t, std::string> damage;
  /// What a sound archive may have too, such as a last entry that is cut off.
  std::vector<std::string> warnings;
};

/// Reads the pipelines, and only locates the modules. It is an error if this is no archive.
Result<ArchiveIndex> indexArchive(std::istream &archive);

/// The module whose entry starts at `offset`.
Result<Words> readModule(std::istream &archive, uint64_t offset);

} // namespace spvrt::capture
