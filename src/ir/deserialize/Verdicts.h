#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/Support/Allocator.h"

#include <optional>

namespace spvrt::importer {

/// Remembers what upstream's verifier said about ops, by all that its answer depends on: a list of
/// addresses of types and attributes.
class Verdicts {
public:
  using Signature = llvm::ArrayRef<const void *>;

  /// Empty until it is set. The reference lasts until the next call.
  std::optional<bool> &operator[](Signature signature) {
    auto [entry, added] = known.try_emplace(signature);
    if (added)
      entry->first = signature.copy(signatures);
    return entry->second;
  }

private:
  struct Hashing : llvm::DenseMapInfo<Signature> {
    static unsigned getHashValue(Signature signature) {
      uint64_t hash = 0;
      for (const void *part : signature)
        hash = (hash + reinterpret_cast<uintptr_t>(part)) * 0x9E3779B97F4A7C15;
      return hash >> 32;
    }
  };

  llvm::BumpPtrAllocator signatures;
  llvm::SmallDenseMap<Signature, std::optional<bool>, 64, Hashing> known;
};

} // namespace spvrt::importer
