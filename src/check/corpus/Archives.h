#pragma once

#include "check/corpus/Discover.h"

namespace spvrt::corpus {

/// An entry for each module of a Fossilize archive with each of its uses, and one with a refusal
/// for each stretch that is damaged. Their names start with `prefix`.
Result<std::vector<Entry>> listArchive(const std::string &path, const std::filesystem::path &prefix,
                                       const Search &search);

} // namespace spvrt::corpus
