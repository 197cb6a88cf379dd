// Z3 as the last resort of a proof.

#include "prove/graph/Sample.h"
#include "prove/solve/Formulas.h"
#include "prove/solve/Z3.h"

#include <algorithm>
#include <deque>

namespace spvrt::prove {
namespace {

constexpr uint64_t kStepsPerQuery = 300'000;
constexpr double kSecondsPerQuery = 5;
constexpr size_t kMostTerms = 5000, kSamples = 12;

class Z3Solver : public Solver {
public:
  Z3Solver(Graph &graph, const Terms &facts, uint64_t &steps)
      : graph(graph), facts(facts), steps(steps) {
    // Small numbers are the ones that pass tests of bounds.
    for (uint64_t seed = 0; seed < kSamples; ++seed)
      samples.emplace_back(graph, [seed](const Node &node, uint64_t hash) {
        uint64_t bits = mix(mix(hash, seed), seed);
        if (node.kind == Kind::Length || node.kind == Kind::Accessible)
          return ~uint64_t{0};
        if (node.data == kTripCounter)
          return bits % (1 + seed % 3);
        return seed % 4 == 3 ? bits : bits % (uint64_t{3} << seed % 4 * 3);
      });
  }

  bool areEqual(Term a, Term b, Term care) override {
    // Each use of an undefined value may see other bits, which a formula cannot say.
    bool isOfValues = isInteger(a) && isInteger(b) && !graph[b].hasUndefined;
    if (!isOfValues)
      std::tie(a, b) = std::pair(kFalse, kTrue);
    if (steps == 0 || (!isOfValues && care == kTrue) || isRefuted(a, b, care))
      return false;
    Terms query = facts;
    query.insert(query.end(), {a, b, care});
    auto [answer, isNew] = answers.try_emplace(std::move(query), false);
    if (!isNew)
      return answer->second;
    try {
      if (!context)
        formulas.emplace(graph, context.emplace(), kMostTerms, false);
      z3::solver solver = makeSolver(*context);
      solver.add((*formulas)[care] && (*formulas)[a] != (*formulas)[b]);
      for (Term fact : facts)
        solver.add((*formulas)[fact]);
      answer->second = check(solver, steps, kStepsPerQuery, kSecondsPerQuery) == z3::unsat;
    } catch (const TooHard &) {
      steps = 0;
    } catch (const z3::exception &) {
      steps = 0;
    }
    return answer->second;
  }

private:
  /// Float arithmetic is not interpreted, so a query about it can show no more than its parts do.
  bool isInteger(Term term) const {
    Node node = graph[term];
    return node.width != kOpaque && node.width != kMemory && node.kind != Kind::Dot &&
           (node.kind != Kind::Arithmetic || node.op <= Arithmetic::FAbs);
  }

  bool isRefuted(Term a, Term b, Term care) {
    return std::ranges::any_of(samples, [&](Sample &sample) {
      return sample[care] && sample[a] != sample[b] &&
             std::ranges::all_of(facts, [&](Term fact) { return sample[fact] != 0; });
    });
  }

  Graph &graph;
  const Terms &facts;
  uint64_t &steps;
  std::deque<Sample> samples;
  std::optional<z3::context> context;
  std::optional<Formulas> formulas;
  std::map<Terms, bool> answers;
};

} // namespace

std::unique_ptr<Solver> makeZ3Solver(Graph &graph, const Terms &facts, uint64_t &steps) {
  return std::make_unique<Z3Solver>(graph, facts, steps);
}

} // namespace spvrt::prove
