#pragma once

#include "glsl/Dialect.h"

#include <glslang/Public/ShaderLang.h>

#include <deque>
#include <filesystem>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace spvrt::glsl {

/// Finds `#include "a"` beside the including file, beside the files that include that one, and then
/// in the given folders, and `#include <a>` in the folders alone. It honours `#pragma once`, which
/// glslang does not.
class Includer : public glslang::TShader::Includer {
public:
  Includer(std::span<const std::string> folders, const Dialect &dialect)
      : folders(folders), dialect(dialect) {}

  IncludeResult *includeLocal(const char *header, const char *includer, size_t depth) override;
  IncludeResult *includeSystem(const char *header, const char *includer, size_t depth) override;
  void releaseInclude(IncludeResult *) override {}

  /// All that was included, in order.
  std::string includedText;
  /// The same by the names that glslang knows them by.
  std::map<std::string, std::string> files;

private:
  IncludeResult *open(const std::filesystem::path &path, size_t depth);
  /// glslang reads an empty name as a failure, and the text as its reason.
  IncludeResult *result(const std::string &name, std::string text);

  std::span<const std::string> folders;
  const Dialect &dialect;
  std::set<std::filesystem::path> includedOnce;
  /// The folders of the files that are being read, as they were named, outermost first.
  std::vector<std::filesystem::path> localFolders;
  /// The included files that are being read, outermost first.
  std::vector<std::filesystem::path> includers;
  std::deque<std::string> texts;
  std::deque<IncludeResult> results;
  /// Why a file that exists could not be included. It ends the search.
  std::string failure;
};

} // namespace spvrt::glsl
