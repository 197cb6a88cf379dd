#pragma once

#include "support/Result.h"

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace spvrt {

/// A SPIR-V binary, in the host's byte order.
using Words = std::vector<uint32_t>;
using WordSpan = std::span<const uint32_t>;

/// Whether `bytes` start with SPIR-V's magic number, in either byte order.
bool hasSpirvMagic(std::string_view bytes);

/// The words of a binary file of either byte order.
Result<Words> wordsFromBytes(std::string_view bytes);

/// The bytes of `words`, to write to a file.
std::string_view asBytes(WordSpan words);

} // namespace spvrt
