#include "spirv/binary/Writer.h"

#include <algorithm>

namespace spvrt::binary {

void appendInstruction(Words &out, spv::Op opcode, WordSpan operands) {
  out.push_back((operands.size() + 1) << spv::WordCountShift | static_cast<uint32_t>(opcode));
  out.insert(out.end(), operands.begin(), operands.end());
}

void appendString(Words &out, std::string_view text) {
  size_t start = out.size();
  out.resize(start + text.size() / 4 + 1);
  std::ranges::copy(text, reinterpret_cast<char *>(&out[start]));
}

} // namespace spvrt::binary
