#pragma once

#include "run/harness/Draft.h"

namespace spvrt::search {

/// A number in a block. An address is one only where it is named by itself.
struct Member {
  const harness::Block *block;
  /// Within its block, such as `size.x` or `items[4].y`.
  std::string path;
  uint64_t offset;
  plan::Scalar scalar;

  bool operator==(const Member &other) const {
    return block == other.block && offset == other.offset;
  }
};

/// The names by which `--set` knows the numbers in the blocks of a draft.
class Members {
public:
  explicit Members(const harness::Draft &draft);

  /// All but those of runtime arrays, and the last ones of a huge block.
  const std::vector<Member> &listed() const { return members; }
  /// The numbers that a name stands for, block by block. Of a runtime array, it may name any one
  /// element or a part of that, however long the array is.
  std::vector<Member> find(std::string_view name) const;
  /// The number that holds a byte of a block, if any does.
  std::optional<Member> at(const harness::Block &block, uint64_t byte) const;
  /// Unambiguous among all blocks.
  std::string nameOf(const Member &member) const;

private:
  bool isRuntimeArray(const harness::Block &block, const plan::Field &member) const;
  std::vector<Member> follow(const harness::Block &block, std::string_view path) const;

  const harness::Draft &draft;
  std::vector<Member> members;
};

} // namespace spvrt::search
