#include "support/Codec.h"

namespace spvrt::codec {

const char *findFault(std::string_view bytes) {
  constexpr size_t deepest = 2304;
  enum : uint8_t { ByteString = 2, Text, Array, Map, Tag };
  for (std::vector<uint64_t> itemsLeft{1}; !itemsLeft.empty();) {
    if (itemsLeft.back()-- == 0) {
      itemsLeft.pop_back();
      continue;
    }
    if (bytes.empty())
      return "the data ends early";
    unsigned type = static_cast<uint8_t>(bytes[0]) >> 5;
    uint64_t count = bytes[0] & 31;
    if (type == Tag || count > 27)
      return "the data is no CBOR of definite length";
    size_t size = count < 24 ? 0 : size_t{1} << (count - 24);
    for (size_t index = 1; index <= size && index < bytes.size(); ++index)
      count = (index == 1 ? 0 : count << 8) | static_cast<uint8_t>(bytes[index]);
    if (size >= bytes.size() || (type >= ByteString && type <= Map && count >= bytes.size() - size))
      return "the data ends early";
    bytes.remove_prefix(1 + size + (type == ByteString || type == Text ? count : 0));
    if (type == Array || type == Map)
      itemsLeft.push_back(type == Map ? 2 * count : count);
    if (itemsLeft.size() > deepest)
      return "the data nests too deeply";
  }
  return nullptr;
}

} // namespace spvrt::codec
