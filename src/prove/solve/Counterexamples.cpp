// Inputs on which two versions differ, from a model of one invocation whose loops are unrolled.

#include "prove/execute/Partners.h"
#include "prove/solve/Formulas.h"
#include "prove/solve/Z3.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>
#include <chrono>
#include <cmath>

namespace spvrt::prove {
namespace {

using scalar::Memory;
using spv::BuiltIn;

constexpr uint64_t kSteps = 10'000'000, kStepsPerQuery = 2'500'000, kStepsWithIeee = 8'000'000;
constexpr size_t kMostTerms = 4000, kMostIeeeOperations = 8;
constexpr uint32_t kMostElements = 1 << 16, kMostWorkgroups = 4096;

/// What all queries share.
struct Budget {
  uint64_t steps = kSteps;
  std::chrono::steady_clock::time_point end;

  double seconds() const {
    return std::chrono::duration<double>(end - std::chrono::steady_clock::now()).count();
  }
};

/// Asks for inputs on which the behaviors of a pair differ. Memory is followed back through all
/// stores and effects, as if no other invocation ran.
class Query : Formulas {
public:
  Query(Pair &pair, z3::context &context, bool hasFloats, bool usesIeee)
      : Formulas(pair.graph, context, kMostTerms, usesIeee), pair(pair), hasFloats(hasFloats),
        premises(context), live{pair.findLive(0), pair.findLive(1)} {}

  std::optional<Counterexample> solve(Budget &budget, uint64_t steps) {
    z3::expr differs = findDifference();
    if (differs.is_false())
      return std::nullopt;
    addPremises();
    // The first invocation of a single workgroup is the quickest to solve for, and to follow.
    for (bool isFirst : {true, false}) {
      z3::solver solver = makeSolver(context);
      solver.add(differs && z3::mk_and(premises) &&
                 (isFirst ? isFirstInvocation() : !isFirstInvocation()));
      z3::check_result result = check(solver, budget.steps, steps, budget.seconds());
      if (result != z3::unsat)
        return result == z3::sat ? std::optional(read(solver.get_model())) : std::nullopt;
    }
    return std::nullopt;
  }

private:
  struct Read {
    AddressTag place;
    std::vector<z3::expr> at;
    z3::expr value;
  };

  z3::expr load(const Node &node) override {
    return contents(node.operands[0], std::bit_cast<AddressTag>(graph[node.operands[1]].tag),
                    node.width, node.operands[1], placeOf(node.operands[1]));
  }

  /// Drivers may flush denormals, and choose the bits of a NaN.
  void noteFloat(const z3::expr &number) override {
    premises.push_back(z3::to_expr(context, Z3_mk_fpa_is_normal(context, number)) ||
                       z3::to_expr(context, Z3_mk_fpa_is_zero(context, number)));
  }

  /// `key` stands for the place and its index and offset.
  z3::expr contents(Term memory, AddressTag place, Width width, uint64_t key,
                    const std::vector<z3::expr> &at) {
    if (auto found = known.find({memory, key, width}); found != known.end())
      return found->second;
    if (known.size() > 8 * kMostTerms || ++nesting > 2000)
      throw TooHard();
    Node node = graph[memory];
    auto below = [&](Term earlier) { return contents(earlier, place, width, key, at); };
    z3::expr value = unknown(formatted("memory {}", uint32_t{place.memory}), width, at);
    if (node.kind == Kind::Store) {
      value = below(node.operands[0]);
      if (std::bit_cast<AddressTag>(graph[node.operands[1]].tag).memory == place.memory &&
          graph.widthOf(node.operands[2]) == width) {
        std::vector<z3::expr> own = placeOf(node.operands[1]);
        value = z3::ite(own[0] == at[0] && own[1] == at[1], (*this)[node.operands[2]], value);
      }
    } else if (node.kind == Kind::Merge) {
      value = below(node.operands[0]);
      for (Arm arm : graph.armsOf(memory))
        value = z3::ite((*this)[arm.guard], below(arm.value), value);
    } else if (node.kind == Kind::Call) {
      bool isOrdered = graph.callOf(node).effect == binary::Effect::Ordered;
      value = below(isOrdered ? node.operands.last(pair.programs.memories.end)[chainOf(place)]
                              : node.operands.back());
    } else if (key <= UINT32_MAX && width != 1) {
      reads.push_back({place, at, value});
    }
    --nesting;
    return known.emplace(std::tuple(memory, key, width), value).first->second;
  }

  uint32_t chainOf(AddressTag place) const {
    for (const Behavior &behavior : pair.behaviors)
      for (Memories::Shared memory : behavior.memories)
        if (memory.number == place.memory && memory.chain < pair.programs.memories.end)
          return memory.chain;
    return Memories::kEffects;
  }

  const Memory *declarationOf(AddressTag place) const {
    const auto &numbered = pair.programs.memories.numbered;
    return place.memory < numbered.size() ? numbered[place.memory] : nullptr;
  }

  /// The sign of a float's zero is the driver's choice.
  z3::expr differ(const z3::expr &a, const z3::expr &b) const {
    return hasFloats && a.is_bv() ? a != b && z3::shl(a | b, 1) != 0 : a != b;
  }

  z3::expr findDifference() {
    const auto &[original, second] = pair.behaviors;
    z3::expr_vector ways(context);
    std::set<std::pair<uint32_t, Width>> stored;
    for (Term term = kTrue; term < live[0].size(); ++term) {
      Node node = graph[term];
      if (node.kind != Kind::Store || (!live[0][term] && !live[1][term]))
        continue;
      Node address = graph[node.operands[1]];
      auto place = std::bit_cast<AddressTag>(address.tag);
      Width width = graph.widthOf(node.operands[2]);
      uint32_t chain = chainOf(place);
      if (!declarationOf(place) || declarationOf(place)->kind != Memory::Kind::Buffer ||
          original.chains[chain] == second.chains[chain] ||
          !stored.emplace(address.tag, width).second)
        continue;
      std::vector at{unknown(formatted("descriptor {}", term), 32, {}),
                     unknown(formatted("offset {}", term), graph.widthOf(address.operands[1]), {})};
      uint64_t key = uint64_t{1} << 32 | term;
      z3::expr before = contents(original.chains[chain], place, width, key, at);
      ways.push_back(differ(before, contents(second.chains[chain], place, width, key, at)));
    }
    for (Term own : graph[original.outputs].operands)
      for (Term other : graph[second.outputs].operands)
        if (Node a = graph[own], b = graph[other];
            own != other && a.data == b.data && !a.hasUndefined &&
            graph.widthOf(a.operands[0]) == graph.widthOf(b.operands[0]))
          ways.push_back(differ((*this)[a.operands[0]], (*this)[b.operands[0]]));
    std::set<std::pair<Term, Term>> needed;
    for (const Obligation &own : original.obligations)
      needed.emplace(own.path, own.condition);
    for (const Obligation &own : second.obligations)
      if ((own.requirement == scalar::Requirement::Divisor ||
           (own.requirement == scalar::Requirement::InBounds && hasConstantBound(own.condition))) &&
          needed.emplace(own.path, own.condition).second)
        ways.push_back((*this)[own.path] && !(*this)[own.condition]);
    return ways.empty() ? context.bool_val(false) : z3::mk_or(ways);
  }

  /// A launch gives a runtime array as many elements as it needs.
  bool hasConstantBound(Term condition) const {
    Terms atoms;
    graph.addAtoms(condition, atoms);
    return std::ranges::all_of(atoms, [&](Term atom) {
      Node node = graph[atom];
      return node.is(Arithmetic::ULess) && graph.bitsOf(node.operands[1]);
    });
  }

  z3::expr builtIn(BuiltIn which, uint32_t component) {
    scalar::StageKey key{.builtIn = uint64_t(which) + 1, .component = component};
    return (*this)[graph.intern(
        {.kind = Kind::Input, .width = 32, .data = std::bit_cast<uint64_t>(key)})];
  }

  bool hasWorkgroups() const { return pair.programs.entries[0]->model == model::Model::GLCompute; }

  z3::expr isFirstInvocation() {
    z3::expr isFirst = context.bool_val(true);
    for (uint32_t axis = 0; axis < 3 && hasWorkgroups(); ++axis)
      isFirst = isFirst && builtIn(BuiltIn::GlobalInvocationId, axis) == 0 &&
                builtIn(BuiltIn::NumWorkgroups, axis) == 1;
    return isFirst;
  }

  void addPremises() {
    const auto &[original, second] = pair.behaviors;
    premises.push_back((*this)[original.ends] && (*this)[second.ends]);
    for (const Obligation &own : original.obligations)
      premises.push_back(z3::implies((*this)[own.path], (*this)[own.condition]));
    for (const Obligation &own : second.obligations)
      if (own.requirement == scalar::Requirement::InBounds && !hasConstantBound(own.condition))
        premises.push_back(z3::implies((*this)[own.path], (*this)[own.condition]));
    for (Term term = kTrue; term < live[0].size(); ++term) {
      Node node = graph[term];
      if (node.kind == Kind::Length)
        premises.push_back(z3::ule((*this)[term], kMostElements));
      if (node.kind == Kind::Arithmetic && live[0][term] && node.width != 1)
        if (auto isUndefined = scalar::buildIsUndefined(graph, node.op, node.width, node.operands))
          premises.push_back(!(*this)[*isUndefined]);
    }
    if (!hasWorkgroups())
      return;
    std::array<uint32_t, 3> size = pair.programs.entries[0]->workgroupSize();
    z3::expr index = context.bv_val(0, 32);
    for (uint32_t axis = 3; axis-- > 0;) {
      z3::expr local = builtIn(BuiltIn::LocalInvocationId, axis),
               group = builtIn(BuiltIn::WorkgroupId, axis);
      z3::expr count = builtIn(BuiltIn::NumWorkgroups, axis), own = context.bv_val(size[axis], 32);
      premises.push_back(z3::ult(local, own) && z3::ult(group, count) &&
                         z3::ule(count, axis == 0 ? kMostWorkgroups : 4) &&
                         builtIn(BuiltIn::GlobalInvocationId, axis) == group * own + local);
      index = index * own + local;
    }
    premises.push_back(builtIn(BuiltIn::LocalInvocationIndex, 0) == index);
  }

  Counterexample read(const z3::model &model) {
    auto bitsOf = [&](const z3::expr &formula) {
      return model.eval(formula, true).get_numeral_uint64();
    };
    Counterexample found{pair.programs.entries[0]->name};
    std::map<std::pair<uint32_t, uint32_t>, Counterexample::Buffer> buffers;
    auto bufferOf = [&](AddressTag place, const z3::expr &descriptor) -> Counterexample::Buffer * {
      const Memory *memory = declarationOf(place);
      if (!memory || memory->variable == 0)
        return nullptr;
      const auto &own = pair.programs.forms[0].memories;
      bool isOriginal = !own.empty() && memory >= own.data() && memory <= &own.back();
      const model::Module &module = pair.programs.entries[!isOriginal]->module;
      std::optional<uint32_t> binding =
          module.decoration(memory->variable, spv::Decoration::Binding);
      if (!binding && module.storage(memory->variable) != spv::StorageClass::PushConstant)
        return nullptr;
      auto element = static_cast<uint32_t>(bitsOf(descriptor));
      Counterexample::Buffer &buffer = buffers[{uint32_t{place.memory}, element}];
      buffer.element = element;
      if (binding)
        buffer.setAndBinding = {
            module.decoration(memory->variable, spv::Decoration::DescriptorSet).value_or(0),
            *binding};
      return &buffer;
    };
    // A load that the invocation does not reach may have any address.
    for (const auto &[place, at, value] : reads)
      if (uint64_t offset = bitsOf(at[1]);
          offset < uint64_t{64} * kMostElements && bitsOf(at[0]) < 1024)
        if (Counterexample::Buffer *buffer = bufferOf(place, at[0]))
          buffer->scalars.push_back({offset, place.size, bitsOf(value)});
    for (Term term = kTrue; term < live[0].size(); ++term) {
      Node node = graph[term];
      if (!live[0][term] && !live[1][term])
        continue;
      if (node.kind == Kind::Input && node.operands.empty() && node.width != 1)
        found.inputs[node.data] = bitsOf((*this)[term]);
      if (node.kind == Kind::Length)
        if (Counterexample::Buffer *buffer =
                bufferOf(std::bit_cast<AddressTag>(graph[node.operands[0]].tag),
                         placeOf(node.operands[0])[0]))
          buffer->length = bitsOf((*this)[term]);
    }
    for (auto &[key, buffer] : buffers) {
      auto placeOfScalar = [](const Counterexample::Scalar &own) {
        return std::pair(own.offset, own.size);
      };
      std::ranges::sort(buffer.scalars, {}, placeOfScalar);
      buffer.scalars.erase(std::ranges::unique(buffer.scalars, {}, placeOfScalar).begin(),
                           buffer.scalars.end());
      found.buffers.push_back(std::move(buffer));
    }
    for (uint32_t axis = 0; axis < 3 && hasWorkgroups(); ++axis)
      (found.dispatch ? *found.dispatch : found.dispatch.emplace())[axis] =
          bitsOf(builtIn(BuiltIn::NumWorkgroups, axis));
    return found;
  }

  Pair &pair;
  bool hasFloats;
  z3::expr_vector premises;
  std::array<std::vector<bool>, 2> live;
  std::map<std::tuple<Term, uint64_t, Width>, z3::expr> known;
  std::vector<Read> reads;
  uint32_t nesting = 0;
};

size_t countFloatOperations(const Pair &pair) {
  std::array live{pair.findLive(0), pair.findLive(1)};
  size_t count = 0;
  for (Term term = kTrue; term < live[0].size(); ++term)
    if (Node node = pair.graph[term]; live[0][term] || live[1][term])
      count += node.kind == Kind::Dot ? node.operands.size() - 1
                                      : node.kind == Kind::Arithmetic && node.op > Arithmetic::FAbs;
  return count;
}

void search(const model::Entry &original, const model::Entry &second, const Options &options,
            Budget &budget, std::vector<Counterexample> &found) {
  Programs programs(original, second, {Programs(original, second).specIds()},
                    options.premises.of(original.name));

  for (uint32_t trips : {3, 9, 33, 81}) {
    Pair pair(programs, {.strategy = {.boundedTrips = trips, .sharesUndefined = true}});
    size_t floats = countFloatOperations(pair);
    bool usesIeee = floats != 0 && floats <= kMostIeeeOperations;
    z3::context context;
    std::optional<Counterexample> own =
        Query(pair, context, floats != 0, usesIeee)
            .solve(budget, usesIeee ? kStepsWithIeee : kStepsPerQuery);
    if (own)
      return found.push_back(std::move(*own));
    if (!programs.hasLoops() || budget.steps == 0)
      return;
  }
}

} // namespace

std::vector<Counterexample> findCounterexamples(WordSpan original, WordSpan second,
                                                const Options &options, double seconds) {
  Budget budget{.end = std::chrono::steady_clock::now() +
                       std::chrono::milliseconds(std::llround(std::min(seconds, 3600.0) * 1000))};
  std::vector<Counterexample> found;
  // Whatever ends the search leaves the pair as open as it was.
  try {
    model::Module before(original, options.specializations), after(second, options.specializations);
    if (Result<std::vector<Partners>> pairs = pairEntryPoints(before, after, options.entryPoint))
      for (Partners partners : *pairs)
        if (partners.second && partners.second->operand(0) == partners.original->operand(0))
          search({before, *partners.original}, {after, *partners.second}, options, budget, found);
  } catch (const model::Unsupported &) {
    return found;
  } catch (const OverBudget &) {
    return found;
  } catch (const TooHard &) {
    return found;
  } catch (const z3::exception &) {
    return found;
  }
  return found;
}

} // namespace spvrt::prove
