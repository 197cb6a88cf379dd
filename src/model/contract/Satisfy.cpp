#include "model/contract/Satisfy.h"

#include <algorithm>
#include <cmath>
#include <random>

namespace spvrt::model {
namespace {

/// It holds every integer of 64 bits exactly.
using Real = long double;
using Random = std::mt19937_64;

constexpr int kStepsPerClause = 24;
/// Of a clause's subexpressions, so many are combined in pairs.
constexpr size_t kMostParts = 12;

Real toReal(Scalar type, uint64_t bits) {
  if (type.isFloat())
    return type.toNumber(bits);
  return type.kind == Scalar::Kind::Signed ? Real(type.toSigned(bits)) : Real(bits);
}

/// Nothing if the unknown cannot have such a value.
std::optional<uint64_t> toBits(const Unknown &unknown, Real number) {
  Scalar type = unknown.type;
  if (!std::isfinite(number))
    return std::nullopt;
  if (type.isFloat())
    return type.fromNumber(static_cast<double>(number));
  number = std::floor(number);
  if (unknown.most != 0)
    number = std::max<Real>(std::ceil(number / unknown.step), 1) * unknown.step;
  bool isSigned = type.kind == Scalar::Kind::Signed;
  Real most = unknown.most != 0 ? unknown.most : type.mask() >> isSigned;
  if (number > most || number < (isSigned ? -most - 1 : 0))
    return std::nullopt;
  return (isSigned ? uint64_t(int64_t(number)) : uint64_t(number)) & type.mask();
}

/// The values that would undo one operator of a clause, and their neighbours.
std::vector<Real> proposeValues(Real own, std::vector<Real> parts, Random &random) {
  std::ranges::sort(parts);
  parts.erase(std::ranges::unique(parts).begin(), parts.end());
  while (parts.size() > kMostParts)
    parts.erase(parts.begin() + static_cast<ptrdiff_t>(random() % parts.size()));
  Real fraction = Real(random() % 1023 + 1) / 1024, slack = random() % 8 + 1;
  Real power = std::exp2(Real(std::ilogb(std::max<Real>(std::abs(own), 1))));
  std::vector<Real> values{-own, power, 2 * power, power - 1, slack - 1, fraction};
  for (Real a : parts) {
    values.insert(values.end(), {a, a + 1, a - 1, a + slack, a + fraction, a * fraction,
                                 std::floor(std::sqrt(std::abs(a))), Real(std::ilogb(a)),
                                 std::exp2(std::min<Real>(std::floor(a), 64))});
    for (Real b : parts)
      values.insert(values.end(),
                    {a - b, own + a - b, a * b, a / b, std::ceil(a / b), a + (b - a) * fraction,
                     own * a / b, std::ceil(own / a) * a + b});
  }
  return values;
}

} // namespace

bool Satisfier::holds(const Contract::Clause &clause, std::span<const Unknown> unknowns,
                      std::vector<Real> *parts) const {
  scalar::Folder folder;
  std::vector<Typed> values(unknowns.size()), own;
  for (uint32_t name : clause.names)
    values[name] = {folder.constant(unknowns[name].type.bits, unknowns[name].bits),
                    unknowns[name].type};
  scalar::Value result = contract.build(folder, clause, values, parts ? &own : nullptr);
  for (auto [value, type] : own)
    if (Real number = toReal(type, folder.bitsOf(value)); std::isfinite(number))
      parts->push_back(number);
  return folder.bitsOf(result) != 0;
}

const Contract::Clause *Satisfier::findBroken(std::span<const Unknown> unknowns) const {
  const Contract::Clause *first = nullptr;
  for (const Contract::Clause &clause : contract.clauses)
    if (!holds(clause, unknowns) && !first)
      first = &clause;
  return first;
}

bool Satisfier::repair(std::span<Unknown> unknowns, uint64_t seed) const {
  Random random(seed);
  for (size_t step = 0; step < kStepsPerClause * contract.clauses.size(); ++step) {
    std::vector<const Contract::Clause *> broken;
    for (const Contract::Clause &clause : contract.clauses)
      if (!holds(clause, unknowns))
        broken.push_back(&clause);
    if (broken.empty())
      return true;
    const Contract::Clause &clause = *broken[random() % broken.size()];
    std::vector<uint32_t> movable;
    std::ranges::copy_if(clause.names, std::back_inserter(movable),
                         [&](uint32_t name) { return !unknowns[name].isFixed; });
    if (movable.empty())
      return false;
    uint32_t name = movable[random() % movable.size()];
    Unknown &unknown = unknowns[name];
    Real old = toReal(unknown.type, unknown.bits);
    old = std::isfinite(old) ? old : 0;

    std::vector<Real> parts;
    holds(clause, unknowns, &parts);
    std::set<uint64_t> distinct;
    for (Real value : proposeValues(old, std::move(parts), random))
      if (std::optional<uint64_t> bits = toBits(unknown, value))
        distinct.insert(*bits);
    // The nearest value keeps what was drawn, and another one leaves the edge of the constraint.
    bool staysNear = random() % 3 != 0;
    std::vector<std::pair<Real, uint64_t>> ranked;
    ranked.reserve(distinct.size());
    for (uint64_t bits : distinct)
      ranked.emplace_back(
          std::abs(toReal(unknown.type, bits) - old) * (staysNear ? 1 : Real(random() % 64)), bits);
    std::ranges::sort(ranked);

    // Where no one value mends the clause, a small one often lets another name do so.
    uint64_t best = toBits(unknown, random() % 9).value_or(unknown.bits);
    size_t fewest = SIZE_MAX;
    for (auto each = ranked.begin(); each != ranked.end() && fewest != 0; ++each) {
      unknown.bits = each->second;
      if (!holds(clause, unknowns))
        continue;
      size_t count = std::ranges::count_if(contract.clauses, [&](const Contract::Clause &other) {
        return &other != &clause && other.names.contains(name) && !holds(other, unknowns);
      });
      if (count < fewest)
        std::tie(fewest, best) = std::pair(count, unknown.bits);
    }
    unknown.bits = best;
  }
  return !findBroken(unknowns);
}

bool Satisfier::solve(std::span<Unknown> unknowns) const {
  constexpr uint64_t kRestarts = 60;
  for (uint64_t seed = 0; seed < kRestarts; ++seed)
    if (std::vector own(unknowns.begin(), unknowns.end()); repair(own, seed)) {
      std::ranges::copy(own, unknowns.begin());
      return true;
    }
  return false;
}

} // namespace spvrt::model
