#include "check/input/Padding.h"

#include "spirv/binary/Module.h"
#include "support/Format.h"

namespace spvrt {

Result<size_t> measurePadding(std::string_view bytes) {
  constexpr size_t kWordSize = sizeof(uint32_t);
  Result<Words> words = wordsFromBytes(bytes.substr(0, bytes.size() / kWordSize * kWordSize));
  if (!words)
    return words.error();
  for (size_t at = binary::kHeaderSize; at < words->size();) {
    uint32_t first = (*words)[at], count = first >> spv::WordCountShift;
    if (count == 0 || count > words->size() - at)
      break;
    at += count;
    if (spv::Op(first & spv::OpCodeMask) != spv::Op::OpFunctionEnd)
      continue;
    std::string_view rest = bytes.substr(at * kWordSize);
    if (hasSpirvMagic(rest))
      return Error{ErrorKind::InvalidInput,
                   formatted("byte {}: a second module starts here; give each a file of its own",
                             at * kWordSize)};
    // Less than a word may be the start of an instruction that was cut off. In the usual byte
    // order, that is no zero and no line feed.
    if (!rest.empty() && rest.find_first_not_of(rest[0]) == std::string_view::npos &&
        (rest.size() >= kWordSize || rest[0] == '\n' || (rest[0] == '\0' && bytes[0] == '\3')))
      return rest.size();
  }
  return size_t{0};
}

} // namespace spvrt
