#pragma once

#include "model/contract/Satisfy.h"
#include "run/search/Members.h"
#include "run/search/Programs.h"

namespace spvrt::search {

class Parameters;

/// The host's contract, with each name bound to an input of the launches.
class Assumptions {
public:
  /// Leaves out the clauses with a name that fits nothing. Throws BadOverride.
  Assumptions(const Programs &programs, const Members &members);

  bool empty() const { return premises.contract.clauses.empty(); }
  /// The members that the clauses name.
  std::vector<Member> namedMembers() const;
  /// Whether a clause names the length of this resource's runtime array.
  bool namesLength(uint32_t resource) const;

  /// Must be called first, with the launch that has what the user has given. Throws BadOverride if
  /// no launch is found that satisfies the clauses.
  void solve(const Parameters &parameters, const plan::Launch &launch);
  bool holdFor(const plan::Launch &launch) const;
  /// Changes the launch's members, lengths and dispatch until they do.
  void enforce(plan::Launch &launch, uint64_t seed) const;

  model::Premises premises;
  /// The overrides that an input has answered to, such as `--assume p.rows`.
  std::set<std::string> overridden;

private:
  /// Where a launch keeps the value of a name.
  struct Slot {
    model::HostInput::Kind kind = model::HostInput::Kind::Constant;
    std::optional<Member> member;
    /// Into `Launch::values`, a resource, or an axis.
    uint32_t index = 0;
    /// Its range, and its value where a launch has none.
    model::Unknown unknown{.isFixed = true};
  };

  std::optional<Slot> bind(const model::Contract::Name &name, const Members &members,
                           std::optional<model::HostInput> &input) const;
  std::optional<Slot> bindLength(const std::string &name, model::HostInput &input) const;
  /// False for a block that the prover does not know by a set and a binding.
  bool locate(const harness::Block &block, model::HostInput &input) const;
  std::vector<model::Unknown> read(const plan::Launch &launch) const;
  void write(std::span<const model::Unknown> unknowns, plan::Launch &launch) const;

  const Programs &programs;
  /// For each name of the contract.
  std::vector<Slot> slots;

  /// For a launch that cannot be repaired.
  std::vector<model::Unknown> solution;
};

} // namespace spvrt::search
