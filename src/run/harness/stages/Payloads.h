#pragma once

#include "run/harness/EntryBuilder.h"
#include "run/plan/Plan.h"

// Payloads and hit attributes have no layout in memory. They are fed and captured as words: two for
// a scalar of 64 bits, and one for any other.

namespace spvrt::harness {

/// A buffer of the harness in set 0, and the words in each of its records.
struct Records {
  uint32_t binding = 0, words = 0;
};

/// A variable of some version of a shader. It may be absent.
struct Payload {
  const Module *module = nullptr;
  Id variable = 0;

  /// The variable of a storage class in the first of `versions` that uses one.
  static Payload find(std::span<const AnalyzedShader *const> versions, spv::StorageClass storage);

  explicit operator bool() const { return variable != 0; }
  Id type() const { return module->contents(variable); }
  std::string name() const;
  /// Equal for types that match between stages.
  std::string signature() const;
  /// Starts at the byte `offset` of its record.
  plan::Field layout(uint32_t offset = 0) const;
  uint32_t words() const;
};

/// Writes code that moves the scalars of a payload. It adds blocks.
class PayloadCopier {
public:
  /// For the payload itself, in the module that it belongs to.
  PayloadCopier(EntryBuilder &editor, Payload payload)
      : editor(editor), payload(payload), variable(payload.variable),
        storage(payload.module->storage(variable)) {}
  /// Declares a variable of the same type in a generated module.
  PayloadCopier(EntryBuilder &editor, Payload payload, spv::StorageClass storage)
      : editor(editor), payload(payload),
        variable(editor.variable(storage, editor.mirror(*payload.module, payload.type()))),
        storage(storage) {}

  /// With `skipsSentinels`, a scalar whose word holds the sentinel keeps its value.
  void readFrom(Id buffer, Id firstWord, bool skipsSentinels = false);
  void writeTo(Id buffer, Id firstWord);
  /// Calls `take` with the place and the value of each word, and whether that is a float.
  void forEachWord(Id firstWord, const std::function<void(Id, Id, bool)> &take);
  void setToSentinel();

  EntryBuilder &editor;
  const Payload payload;
  const Id variable;

private:
  struct Part {
    /// `type` is that of the module being built.
    Id pointer, type, word;
    Scalar scalar;
  };
  void walk(Id type, Words chain, Id word, const std::function<void(const Part &)> &visit);
  Id valueOf(const Part &part, Id low, Id high);

  spv::StorageClass storage;
};

/// A struct of 32-bit scalars and vectors, one after the other.
plan::Field wordStruct(std::string name,
                       std::initializer_list<std::tuple<const char *, Scalar, uint32_t>> members);

} // namespace spvrt::harness
