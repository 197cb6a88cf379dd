#include "validate/Assembly.h"

#include "validate/ToolsCall.h"

#include <algorithm>
#include <cctype>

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

size_t lineOfInstruction(std::string_view text, size_t instruction) {
  for (size_t i = 0; i < text.size() && instruction > 0; ++i) {
    if (text[i] == ';') {
      i = std::min(text.find('\n', i), text.size());
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\' ? 1 : 0;
    } else if ((i == 0 || std::isspace(static_cast<unsigned char>(text[i - 1]))) &&
               text.substr(i).starts_with("Op") && i + 2 < text.size() &&
               std::isupper(static_cast<unsigned char>(text[i + 2])) && --instruction == 0) {
      return std::ranges::count(text.substr(0, i), '\n') + 1;
    }
  }
  return 0;
}

} // namespace spvrt
