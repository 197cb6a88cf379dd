// Finds the nest of cycles, and gives each a header that dominates it.

#include "spirv/structurize/Structurize.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>

namespace spvrt::structurize {
namespace {

using Blocks = std::vector<Index>;

/// The cycles that forward edges form among `blocks`, each sorted.
std::vector<Blocks> findCycles(const Graph &graph, const Blocks &blocks) {
  std::unordered_map<Index, Index> places;
  for (Index block : blocks)
    places.emplace(block, places.size());
  cfg::EdgeList edges;
  for (Index block : blocks)
    for (const Edge &edge : graph[block].edges)
      if (!edge.isBackEdge && places.contains(edge.to))
        edges.emplace_back(places[block], places[edge.to]);
  std::vector<Blocks> cycles = cfg::findCycles(blocks.size(), edges);
  for (Blocks &cycle : cycles) {
    for (Index &place : cycle)
      place = blocks[place];
    std::ranges::sort(cycle);
  }
  return cycles;
}

/// The edges to `block` from inside a cycle, or from outside it.
std::vector<EdgeRef> edgesTo(const Graph &graph, Index block, const Blocks &cycle, bool inside) {
  std::vector<EdgeRef> found;
  for (Index parent : std::set(graph[block].parents.begin(), graph[block].parents.end()))
    if (std::ranges::binary_search(cycle, parent) == inside)
      std::ranges::copy(graph.edgesBetween(parent, block), std::back_inserter(found));
  return found;
}

/// The new header chooses among the old entries. Of the cycle's own edges, only those to the first
/// entry go there, so what remains inside may be irreducible again, but is smaller.
void addHeader(Structure &structure, Blocks &cycle, Blocks entries) {
  Graph &graph = structure.graph;
  std::ranges::sort(entries, {}, [&](Index entry) {
    return std::pair(graph[entry].declared.continueTarget == kNone, entry);
  });
  std::vector<EdgeRef> edges = edgesTo(graph, entries[0], cycle, true);
  for (Index entry : entries)
    std::ranges::copy(edgesTo(graph, entry, cycle, false), std::back_inserter(edges));

  Index header = graph.add();
  graph.funnel(edges, header, entries);
  if (Node &first = graph[entries[0]]; first.declared.continueTarget != kNone) {
    std::swap(graph[header].declared, first.declared);
    std::swap(graph[header].declarer, first.declarer);
  }
  structure.changes.push_back(
      {Change::Kind::HeaderAdded, entries[0], header, entries, cycle, cycle});
  for (Index added = header; added < graph.size(); ++added)
    cycle.push_back(added);
}

} // namespace

void reduceCycles(Structure &structure) {
  Graph &graph = structure.graph;
  Blocks all(graph.size());
  std::iota(all.begin(), all.end(), 0);
  for (std::vector<Blocks> pending{all}; !pending.empty();) {
    Blocks blocks = std::move(pending.back());
    pending.pop_back();
    for (Blocks &cycle : findCycles(graph, blocks)) {
      auto isOutside = [&](Index block) { return !std::ranges::binary_search(cycle, block); };
      Blocks entries;
      for (Index block : cycle)
        if (std::ranges::any_of(graph[block].parents, isOutside))
          entries.push_back(block);
      if (entries.size() > 1)
        addHeader(structure, cycle, entries);
      else
        for (EdgeRef ref : edgesTo(graph, entries[0], cycle, true))
          graph.retarget(ref, entries[0], true);
      pending.push_back(std::move(cycle));
    }
  }
}

} // namespace spvrt::structurize
