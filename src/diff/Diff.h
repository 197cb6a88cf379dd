#pragma once

#include "support/Result.h"
#include "support/Words.h"

#include <string>
#include <vector>

namespace spvrt {

/// One way in which two modules are not the same program.
struct Difference {
  /// Such as `function %main, block %12`, or `module`.
  std::string place;
  std::string what;
  /// The disassembly on each side; empty where that side has nothing.
  std::string left;
  std::string right;
};

/// The first differences between two modules, at most `limit` and at least one if there is any.
///
/// Two modules are the same program if they differ only in ids, the order of declarations and of
/// blocks, the generator word, unused undecorated types and constants, duplicates of a constant,
/// and blocks that no branch or merge declaration reaches. The modules need not be valid; an error
/// means that one could not be parsed.
Result<std::vector<Difference>> diff(WordSpan left, WordSpan right, size_t limit = 10);

/// The differences as lines of text, with `-` before the left side and `+` before the right.
std::string toString(const std::vector<Difference> &differences);

} // namespace spvrt
