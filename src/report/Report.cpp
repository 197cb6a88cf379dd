#include "report/Report.h"

#include "support/Text.h"

#include <algorithm>
#include <cctype>

namespace spvrt::report {
namespace {

bool isWordCharacter(unsigned char c) { return std::isalnum(c) || c == '_'; }

std::string shellWord(const std::string &word) {
  auto isPlain = [](char c) {
    return isWordCharacter(c) || std::string_view("+,-./:=@").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, isPlain))
    return word;
  std::string result = "'";
  for (char c : word)
    result += c == '\'' ? std::string("'\\''") : std::string(1, c);
  return result + "'";
}

} // namespace

const Check *Shader::find(std::string_view name) const {
  auto found = std::ranges::find(checks, name, &Check::name);
  return found == checks.end() ? nullptr : &*found;
}

Status Shader::status() const {
  for (Status status : {Status::Fail, Status::Inconclusive, Status::Pass})
    if (std::ranges::find(checks, status, &Check::status) != checks.end())
      return status;
  return Status::Skipped;
}

std::string causeOf(const Check &check) {
  std::string_view text = firstLine(check.reason);
  // Where a run differs, and by how much, is the shader's own matter.
  if (size_t place = text.find(" differs at "); place != std::string_view::npos) {
    size_t blame = text.find("; the original", place);
    return "an output differs" +
           std::string(
               text.substr(std::min(blame, text.size())).substr(0, text.find(": ", blame) - blame));
  }
  std::string cause;
  // A diagnostic's place stands between what failed, if that is said, and `error: `.
  if (size_t error = text.find(": error: "); error != std::string_view::npos) {
    if (size_t lead = text.find(": "); lead < error && check.name != "input")
      cause = text.substr(0, lead + 2);
    text.remove_prefix(error + 9);
  }
  // Words that start with a digit or `%` are numbers and ids, unlike `vec4` or `vulkan1.1`.
  for (size_t i = 0; i < text.size();) {
    size_t end = i + 1;
    bool isName = text[i] == '%' || (text[i] == '_' && i + 1 < text.size());
    if (isName || isWordCharacter(text[i]))
      while (end < text.size() && (isWordCharacter(text[end]) || text[end] == '.'))
        ++end;
    if (isName || std::isdigit(static_cast<unsigned char>(text[i])))
      cause += 'N';
    else
      cause += text.substr(i, end - i);
    i = end;
  }
  return cause;
}

std::string repeatCommand(const Report &report, const Shader &shader) {
  std::string command = "spv-roundtrip";
  for (const std::string &option : report.options)
    command += " " + shellWord(option);
  // `./` keeps a bare name from being read as an option or a subcommand.
  bool isAmbiguous = shader.path != "-" && (shader.path.starts_with('-') ||
                                            shader.path.find_first_of("./") == std::string::npos);
  return command + " " + shellWord(isAmbiguous ? "./" + shader.path : shader.path);
}

} // namespace spvrt::report
