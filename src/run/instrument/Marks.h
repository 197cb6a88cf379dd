#pragma once

#include "run/instrument/Watcher.h"

namespace spvrt::instrument {

/// Records in the report which bytes of each buffer are read and written, as `plan::Accessed`.
class Marks {
public:
  /// `marked` gets the objects that are one buffer, and loses those with an access that cannot be
  /// marked.
  Marks(const Module &module, const Setting &setting, Report &report, std::set<uint32_t> &marked);

  /// Adds code at the cursor for an instruction that uses `pointer`.
  void add(const Instruction &user, Id pointer, const PointerFacts &place);

  /// The words that the marks of a buffer take.
  static uint64_t wordsFor(uint64_t bytes) { return 2 * ((bytes + kLongestAccess) / 32 + 2); }

private:
  static constexpr uint32_t kLongestAccess = 1024;

  const Module &module;
  Report &report;
  EntryBuilder &editor;
  std::set<uint32_t> &marked;
};

} // namespace spvrt::instrument
