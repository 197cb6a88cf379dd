#pragma once

#include "spvrt/Run.h"

// Inputs that no launch can change, since a pipeline is compiled for them.

namespace spvrt::plan {

/// Something that a shader reads, other than memory and the previous stage's outputs.
struct Input {
  enum class Kind : uint8_t { BuiltIn, Constant, SampleCount, TargetSize };
  Kind kind = Kind::BuiltIn;
  /// The BuiltIn or the SpecId.
  uint32_t number = 0;

  auto operator<=>(const Input &) const = default;
};

struct NamedInput {
  Input input;
  /// Such as `the built-in ViewIndex`.
  std::string name;
  /// The option that gives it a value, if there is one.
  std::string option;
};

/// What is read by the outputs that the prover could not show to be equal.
struct Focus {
  std::set<uint32_t> builtIns, specIds;

  bool reads(Input input) const {
    return input.kind == Input::Kind::BuiltIn    ? builtIns.contains(input.number)
           : input.kind == Input::Kind::Constant ? specIds.contains(input.number)
                                                 : true;
  }
};

/// Other values for such inputs, which get launches of their own.
struct Alternative {
  enum class Role : uint8_t {
    /// The user has listed it, so it must pass as the first values must.
    Listed,
    /// The host may use it. It counts only as far as it can be run.
    Guess,
    /// It takes the place of defaults that leave no launch clean.
    ForPlaceholders,
    /// It takes the place of defaults that give matrices which the device lacks.
    ForMatrices,
    /// The application has made this launch. It counts only as far as it is clean.
    OfHost,
  };
  Role role = Role::Guess;
  run::Inputs added;
  std::vector<NamedInput> varied;
};

} // namespace spvrt::plan
