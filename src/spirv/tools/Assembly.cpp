#include "spvrt/Spirv.h"

#include "spirv/tools/ToolsCall.h"

#include <algorithm>
#include <unordered_set>

namespace spvrt {

Result<Words> assemble(std::string_view text, std::string_view name, const TargetEnv &env) {
  ToolsCall call(env);
  spv_binary binary = nullptr;
  if (spvTextToBinary(call.context.CContext(), text.data(), text.size(), &binary,
                      &call.diagnostic) != SPV_SUCCESS) {
    spv_position_t at = call.diagnostic ? call.diagnostic->position : spv_position_t{};
    // The assembler's own count misses the line breaks inside strings.
    size_t line = std::ranges::count(text.substr(0, at.index), '\n') + 1;
    return Error{ErrorKind::InvalidInput, std::string(name) + ":" + std::to_string(line) + ":" +
                                              std::to_string(at.column + 1) +
                                              ": error: " + call.message()};
  }
  Words words(binary->code, binary->code + binary->wordCount);
  spvBinaryDestroy(binary);
  return words;
}

Result<std::string> disassemble(WordSpan words) {
  ToolsCall call(universalEnvFor(spirvVersion(1, 6)));
  spv_text text = nullptr;
  if (spvBinaryToText(call.context.CContext(), words.data(), words.size(),
                      SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES,
                      &text, &call.diagnostic) != SPV_SUCCESS)
    return Error{ErrorKind::InvalidInput, call.message()};
  std::string result(text->str, text->length);
  spvTextDestroy(text);
  return result;
}

AssemblyIndex indexAssembly(std::string_view text) {
  AssemblyIndex index;
  std::unordered_set<std::string_view> seen;
  for (size_t line = 1; !text.empty();) {
    size_t end = std::max<size_t>(1, text.find_first_of(" \t\r\n;"));
    if (text[0] == ';') {
      end = text.find('\n');
    } else if (text[0] == '"') {
      for (end = 1; end < text.size() && text[end] != '"';)
        end += text[end] == '\\' ? 2 : 1;
      ++end;
    }
    std::string_view word = text.substr(0, end);
    if (word[0] == '%' && seen.insert(word).second)
      index.ids.push_back(word);
    else if (word.size() > 2 && word.starts_with("Op") && word[2] >= 'A' && word[2] <= 'Z')
      index.lines.push_back(line);
    line += std::ranges::count(word, '\n');
    text.remove_prefix(word.size());
  }
  return index;
}

} // namespace spvrt
