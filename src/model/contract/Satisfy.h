#pragma once

#include "model/contract/Contract.h"

namespace spvrt::model {

/// The value of one name of a contract.
struct Unknown {
  Scalar type = kUint32;
  uint64_t bits = 0;
  bool isFixed = false;
  /// If `most` is not 0, it is a multiple of `step`, from that up to `most`.
  uint64_t most = 0, step = 1;
};

/// Finds values for which a contract holds, by local search. It needs no solver, so that launches
/// can be drawn wherever they are run.
class Satisfier {
public:
  explicit Satisfier(const Contract &contract) : contract(contract) {}

  /// The first clause that does not hold, or null. Throws Contract::TypeError.
  const Contract::Clause *findBroken(std::span<const Unknown> unknowns) const;

  /// Changes few of the values, and by little. Returns whether all clauses then hold. The same seed
  /// gives the same values on every machine.
  bool repair(std::span<Unknown> unknowns, uint64_t seed) const;
  /// The same with many seeds. The values stay as they are if it fails.
  bool solve(std::span<Unknown> unknowns) const;

private:
  /// `parts` gets the values of its subexpressions.
  bool holds(const Contract::Clause &clause, std::span<const Unknown> unknowns,
             std::vector<long double> *parts = nullptr) const;

  const Contract &contract;
};

} // namespace spvrt::model
