#include "check/input/Read.h"

#include "glsl/Sections.h"
#include "glsl/Source.h"
#include "spirv/binary/Module.h"
#include "support/Files.h"
#include "support/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <array>
#include <fstream>

namespace spvrt {
namespace {

namespace fs = std::filesystem;

bool startsAsSpirv(const fs::path &path) {
  std::array<char, 4> start{};
  std::ifstream(path, std::ios::binary).read(start.data(), start.size());
  return hasSpirvMagic({start.data(), start.size()});
}

} // namespace

std::optional<InputKind> kindOfSuffix(const fs::path &path) {
  std::string suffix = toLower(path.extension().string());
  if (suffix == ".spv")
    return InputKind::Binary;
  if (suffix == ".spvasm")
    return InputKind::Assembly;
  if (suffix == ".mlir" || suffix == ".mlirbc")
    return InputKind::Mlir;
  return std::nullopt;
}

InputKind kindOfText(const fs::path &path, std::string_view text) {
  if (std::optional<InputKind> kind = kindOfSuffix(path); kind && kind != InputKind::Binary)
    return *kind;
  glsl::Source source(text);
  if (source.token(0) == ";" || source.token(0) == "OpCapability")
    return InputKind::Assembly;
  if (source.has({"spirv", ".", "module"}) || source.has({"gpu", ".", "module"}))
    return InputKind::Mlir;
  return kindOfSuffix(path).value_or(InputKind::Glsl);
}

Result<std::string> readInput(const fs::path &path) {
  constexpr uint64_t kLargestModule = binary::kMaxModuleWords * 4;
  if (std::error_code sizeless; path != "-" && fs::file_size(path, sizeless) > kLargestModule &&
                                !sizeless && startsAsSpirv(path))
    return Error{ErrorKind::Unsupported,
                 formatted("{}: error: the module's size is over the limit of {} MiB",
                           path.string(), kLargestModule >> 20)};
  return readFile(path);
}

bool mayHoldDumps(const fs::path &path) {
  constexpr std::array<std::string_view, 5> kSuffixes{".h", ".hpp", ".inc", ".inl", ".hex"};
  return std::ranges::count(kSuffixes, toLower(path.extension().string())) > 0;
}

std::vector<Dump> findDumpsIn(const fs::path &path) {
  Result<std::string> text = readFile(path);
  text = text ? cleanText(*text) : text;
  return text && kindOfText(path, *text) == InputKind::Glsl ? findDumps(*text)
                                                            : std::vector<Dump>();
}

bool isShaderFile(const fs::path &path) {
  std::string suffix = toLower(path.extension().string());
  std::optional<ShaderStage> stage = stageOfPath(path);
  if (kindOfSuffix(path) || suffix == ".amber" ||
      (stage && suffix == "." + std::string(toString(*stage))))
    return true;
  if (mayHoldDumps(path) && !findDumpsIn(path).empty())
    return true;
  if (!stage && suffix != ".glsl" && suffix != ".slang")
    return startsAsSpirv(path);
  // `.glsl` is also the suffix of headers, and `.cs` and `.fs` those of other languages.
  Result<std::string> text = readFile(path);
  if (!text || hasSpirvMagic(*text) || (stage && suffix == ".glsl"))
    return true;
  if (suffix == ".slang") // Both libretro's GLSL and the language Slang have it.
    return !glsl::stagesOfSections(*text).empty();
  glsl::Source source(*text);
  return source.hasMain() || source.isShadertoy() || source.has({"pragma", "shader_stage"}) ||
         (stage && source.has({"#", "version"}));
}

} // namespace spvrt
