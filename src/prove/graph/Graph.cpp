#include "prove/graph/Graph.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace spvrt::prove {
namespace {

uint32_t hashOf(const Node &node) {
  uint64_t hash = mix(mix(0, node.data), uint64_t{node.tag} << 24 | uint64_t(node.kind) << 16 |
                                             uint64_t(node.op) << 8 | node.width);
  for (Term operand : node.operands)
    hash = mix(hash, operand);
  return hash;
}

} // namespace

bool commutes(const Node &node) {
  using enum Arithmetic;
  constexpr std::array kCommutative{Add, Mul, UMulHigh, SMulHigh, And, Or, Xor, FAdd, FMul, FEqual};
  return node.kind == Kind::Arithmetic && std::ranges::count(kCommutative, node.op) != 0;
}

Graph::Graph(Settings settings) : settings(settings) {
  nodes.reserve(512);
  nodes.push_back({Kind::Undefined});
  intern({.kind = Kind::Constant, .width = 1, .data = 0});
  intern({.kind = Kind::Constant, .width = 1, .data = 1});
}

void Graph::spend(uint64_t steps) {
  if ((spent += steps) > std::min(settings.budget, settings.allowance))
    throw OverBudget();
}

Term Graph::intern(Node node) {
  uint32_t hash = hashOf(node);
  Interned &entry = interned.find(
      node.operands.empty() ? kNoTerm : std::ranges::max(node.operands), hash, [&](Interned other) {
        return other.ownHash == hash && nodes[other.term].isLike(node) &&
               std::ranges::equal(nodes[other.term].operands, node.operands);
      });
  if (entry)
    return entry.term;

  spend(1 + node.operands.size() / 8);
  node.hasUndefined = node.kind == Kind::Undefined;
  for (Term operand : node.operands) {
    node.hasUndefined |= nodes[operand].hasUndefined;
    node.probes |= nodes[operand].probes;
  }
  if (!node.operands.empty()) {
    auto *copy = static_cast<Term *>(arena.allocate(node.operands.size_bytes(), alignof(Term)));
    node.operands = {copy, std::ranges::copy(node.operands, copy).out};
  }
  entry = {static_cast<Term>(nodes.size()), hash};
  nodes.push_back(node);
  return entry.term;
}

Term Graph::opaque(Node node) { return node.width == 1 ? conditionOf(intern(node)) : intern(node); }

Term Graph::constant(Width width, uint64_t bits) {
  bits &= scalar::maskOf(width);
  return width == 1 ? kFalse + bits
                    : intern({.kind = Kind::Constant, .width = width, .data = bits});
}

uint32_t Graph::findCall(const scalar::Call &call) {
  auto [found, isNew] = callTags.try_emplace(call.key, calls.size());
  if (isNew)
    calls.push_back({call.opcode, call.effect, call.isConvergent, call.key});
  return found->second;
}

std::optional<Term> Graph::fold(Arithmetic op, Width width, std::span<const Term> operands,
                                bool approximates) {
  scalar::Folder folder;
  std::array<Term, 4> numbers{};
  bool takesFloats = scalar::isOfFloats(op) && op != Arithmetic::UToF && op != Arithmetic::SToF;
  // What becomes of a denormal or a NaN is the driver's choice.
  auto isOrdinary = [](uint64_t bits, Width own) {
    uint64_t magnitude = bits & ~scalar::signBitOf(own);
    return magnitude == 0 || (magnitude >= uint64_t{1} << (own == 16   ? 10
                                                           : own == 32 ? 23
                                                                       : 52) &&
                              magnitude <= scalar::fromDouble(HUGE_VAL, own));
  };
  for (size_t index = 0; Term operand : operands) {
    const Node &node = nodes[operand];
    if (takesFloats && (op != Arithmetic::Ldexp || index == 0) &&
        !isOrdinary(node.data, node.width))
      return std::nullopt;
    numbers[index++] = folder.constant(node.width, node.data);
  }
  std::span given = std::span(numbers).first(operands.size());
  if (std::optional<Term> isUndefined = scalar::buildIsUndefined(folder, op, width, given);
      isUndefined && folder.bitsOf(*isUndefined) != 0)
    return std::nullopt;
  uint64_t bits = folder.bitsOf(folder.apply(op, width, given));
  bool givesFloat =
      scalar::isOfFloats(op) && width != 1 && op != Arithmetic::FToU && op != Arithmetic::FToS;
  bool isInexact = scalar::isApproximate(op) || op == Arithmetic::FMod || op == Arithmetic::FRem;
  if (givesFloat &&
      (settings.keepsFloats || (isInexact && !approximates) || !isOrdinary(bits, width)))
    return std::nullopt;
  hasFoldedFloats |= givesFloat;
  return constant(width, bits);
}

Term Graph::evaluateFunctions(Term term, int depth) {
  Node node = nodes[term];
  if (node.kind != Kind::Arithmetic || node.data != 0 || depth > 6)
    return term;
  Terms operands;
  for (Term operand : node.operands)
    if (!bitsOf(operands.emplace_back(evaluateFunctions(operand, depth + 1))))
      return term;
  return fold(node.op, node.width, operands, true).value_or(term);
}

/// An operation on constants and one choice among constants is a choice among its results.
std::optional<Term> Graph::applyToArms(Arithmetic op, Width width, std::span<const Term> operands) {
  constexpr size_t kMostArms = 16;
  Term choice = kNoTerm;
  for (Term operand : operands)
    if (kindOf(operand) == Kind::Merge && choice == kNoTerm)
      choice = operand;
    else if (kindOf(operand) != Kind::Constant)
      return std::nullopt;
  if (choice == kNoTerm || nodes[choice].operands.size() > 2 * kMostArms)
    return std::nullopt;
  std::vector<Arm> arms = armsOf(choice);
  if (std::ranges::any_of(arms, [&](Arm arm) { return kindOf(arm.value) > Kind::Undefined; }))
    return std::nullopt;
  for (Arm &arm : arms) {
    Terms own(operands.begin(), operands.end());
    std::ranges::replace(own, choice, arm.value);
    arm.value = apply(op, width, own);
  }
  return merge(arms, kTrue);
}

Term Graph::apply(Arithmetic op, Width width, std::span<const Term> operands) {
  if (op == Arithmetic::Select)
    return merge(
        std::array<Arm, 2>{{{operands[1], operands[0]}, {operands[2], negate(operands[0])}}},
        kTrue);
  std::optional<Term> result;
  if (std::ranges::all_of(operands, [&](Term each) { return kindOf(each) == Kind::Constant; }))
    result = fold(op, width, operands);
  else
    result = applyToArms(op, width, operands);
  if (!result)
    result = scalar::isOfFloats(op) ? simplifyFloat(op, width, operands)
                                    : simplifyInteger(op, width, operands);
  return result ? *result : opaque({Kind::Arithmetic, width, op, 0, 0, operands});
}

Term Graph::pick(std::span<const Term> operands) {
  if (std::optional<uint64_t> index = bitsOf(operands[0]); index && *index < operands.size() - 1)
    return operands[*index + 1];
  // An index that is out of range breaks a requirement, so it may give any of them.
  if (std::ranges::count(operands.subspan(1), operands[1]) + 1 == std::ssize(operands))
    return operands[1];
  // A copy of an array of vertices is as good as the array.
  Node first = nodes[operands[1]];
  bool isOfVertices = first.kind == Kind::Input && first.operands.size() == 1;
  for (size_t index = 1; isOfVertices && index < operands.size(); ++index)
    isOfVertices = first.isLike(nodes[operands[index]]) &&
                   bitsOf(nodes[operands[index]].operands[0]) == index - 1;
  if (isOfVertices)
    return opaque(first, {operands[0]});
  return opaque({.kind = Kind::Pick, .width = widthOf(operands[1]), .operands = operands});
}

Term Graph::rebuild(Term term, std::span<const Term> operands) {
  Node node = nodes[term];
  switch (node.kind) {
  case Kind::Arithmetic:
    if (node.data == 0)
      return apply(node.op, node.width, operands);
    break;
  case Kind::Sum: {
    Term sum = constant(node.width, node.data);
    for (size_t index = 0; index < operands.size(); index += 2)
      sum = addMultiple(sum, operands[index + 1], nodes[operands[index]].data);
    return sum;
  }
  case Kind::Product: {
    Term product = operands[0];
    for (Term factor : operands.subspan(1))
      product = multiply(product, factor);
    return product;
  }
  case Kind::Dot:
    return dot(operands);
  case Kind::Pick:
    return pick(operands);
  case Kind::Address:
    return address(std::bit_cast<AddressTag>(node.tag), operands[0],
                   combine(Arithmetic::Add, operands[1], like(operands[1], node.data)));
  case Kind::Load:
    if (node.tag == 0)
      return load(operands[0], operands[1], node.width, node.data);
    break;
  case Kind::Store:
    return store(operands[0], operands[1], operands[2], node.data);
  default:
    break;
  }
  node.operands = operands;
  return opaque(node);
}

} // namespace spvrt::prove
