#pragma once

#include "run/harness/Draft.h"

namespace spvrt::harness {

/// Adds the buffers of a shader to a draft, and with them all that their addresses point to.
class Buffers {
public:
  /// Runtime arrays get room for `invocations`.
  Buffers(Draft &draft, const run::Inputs &inputs, uint64_t invocations)
      : draft(draft), inputs(inputs), invocations(invocations) {}

  struct Request {
    const AnalyzedShader *shader;
    Id variable;
    /// The block, without any array of descriptors.
    Id type;
    /// `SET.BINDING`, `push` or `record`.
    std::string key;
    std::string name;
    uint64_t stream;
    bool writable;
    /// Other declarations of the same buffer may need more than this one.
    uint64_t leastSize;
  };

  /// One of the declarations that share a binding.
  struct View {
    const AnalyzedShader *shader;
    Id variable, type;
  };

  /// The view by which a buffer is filled and saved: one that the code can reach under the
  /// specialization, and that the user's name or array fits. Throws BadOverride if the array could
  /// mean two things.
  View chooseView(std::span<const View> views, const std::string &key);
  uint32_t add(const Request &request);
  /// The bytes that a block needs, with one element in any runtime array.
  uint64_t leastSize(const AnalyzedShader &shader, Id type);

  /// The overrides that a buffer has answered to, such as `--length Source`.
  std::set<std::string> overridden;

private:
  /// The field lies at offset 0. With `linking`, addresses get something to point to.
  plan::Field layOut(const AnalyzedShader &shader, model::Part part, bool linking);
  plan::Field address(const AnalyzedShader &shader, Id pointerType, bool linking);

  Draft &draft;
  const run::Inputs &inputs;
  uint64_t invocations;
  /// The objects that the addresses of each type point into.
  std::map<std::pair<const AnalyzedShader *, Id>, std::vector<uint32_t>> pointees;
  /// How many addresses lead to the block that is being laid out.
  uint32_t depth = 0;
};

/// The name of a variable or else of its type, with quotes, or nothing.
std::string quotedName(const Module &module, Id variable, Id type);

} // namespace spvrt::harness
