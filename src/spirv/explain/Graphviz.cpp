#include "spirv/explain/Wording.h"
#include "support/Process.h"

#include <set>

namespace spvrt {
namespace explain {
namespace {

/// The inside of a quoted label, in which Graphviz would act on backslashes and entities.
std::string escaped(std::string_view text) {
  std::string result;
  for (char c : text) {
    if (c == '"' || c == '\\')
      result += '\\';
    result += c == '&' ? "&amp;" : std::string(1, static_cast<unsigned char>(c) < ' ' ? '?' : c);
  }
  return result;
}

std::string styleOf(EdgeKind kind) {
  constexpr std::string_view kColors[] = {"black",       "black",  "darkorange3", "forestgreen",
                                          "dodgerblue3", "purple", "red"};
  std::string color(kColors[static_cast<size_t>(kind)]);
  std::string label(kind == EdgeKind::Merge ? "" : toString(kind));
  return "color=" + color + ", fontcolor=" + color + ", label=\"" + label + "\"" +

         (kind == EdgeKind::Illegal ? ", penwidth=2.5" : "");
}

} // namespace

std::string Subject::dot() const {
  constexpr std::string_view kFills[] = {"white",   "#eef4ff", "#f6eeff",
                                         "#fbf8ff", "#eefaee", "#fffbe6"};
  auto node = [&](Index index) {
    return "b" + std::to_string(function.blocks[index].label->result);
  };
  std::set<std::pair<Index, Index>> offending;
  for (const Violation &violation : diagnosis.violations)
    offending.emplace(violation.from, violation.to);
  auto declare = [&](Index index) {
    const cfg::Block &each = function.blocks[index];
    std::string label = escaped(block(index));
    if (each.successors.empty())
      label += "\\nOp" + std::string(each.terminator->spec->name);
    Origin::BlockNote note = names.noteOn(each);
    if (note.neverRan)
      label += "\\nnever ran";
    if (std::string source = names.sourceOf(each); !source.empty() && note.sourceLines.empty())
      label += "\\n" + escaped(source);
    label += note.sourceLines.empty() ? "" : "\\n";
    for (const std::string &line : note.sourceLines)
      label += escaped(line) + "\\l";
    return node(index) + " [label=\"" + label + "\"" +
           (note.neverRan ? R"(, style="filled,dashed", fillcolor="#ffd9d6")" : "") +
           (offending.contains({index, kNone}) ? ", color=red, penwidth=2.5" : "") +
           (nest.isLive(index) ? "" : ", fontcolor=gray50") + "];\n";
  };

  std::string text;
  std::vector<std::vector<Index>> blocksOf = members();
  std::vector<Index> open;
  for (Index index : preorder()) {
    const Construct &each = nest.constructs[index];
    for (; !open.empty() && open.back() != each.parent; open.pop_back())
      text += "}\n";
    open.push_back(index);
    text += "subgraph cluster_" + node(0) + "_" + std::to_string(index) + " {\nlabel=\"" +
            escaped(construct(index)) + "\"; fillcolor=\"" +
            std::string(kFills[static_cast<size_t>(each.kind)]) + "\";\n";
    for (Index member : blocksOf[index])
      text += declare(member);
    for (Index dead = 0; index == 0 && dead < function.blocks.size(); ++dead)
      if (!nest.isLive(dead))
        text += declare(dead);
  }
  for (; !open.empty(); open.pop_back())
    text += "}\n";

  // An edge that goes back must not pull its target down.
  std::vector<Index> order = function.structuralGraph().reversePostOrder();
  std::vector<size_t> rank(function.blocks.size());
  for (size_t i = 0; i < order.size(); ++i)
    rank[order[i]] = i;
  auto edge = [&](Index from, Index to, const std::string &style) {
    return node(from) + " -> " + node(to) + " [" + style +
           (rank[to] <= rank[from] ? ", constraint=false" : "") + "];\n";
  };
  for (Index from = 0; from < function.blocks.size(); ++from) {
    const cfg::Block &each = function.blocks[from];
    std::set<Index> targets(each.successors.begin(), each.successors.end());
    for (Index to : targets) {
      EdgeKind kind = nest.isLive(from) ? classify(function, nest, from, to) : EdgeKind::Plain;
      if (offending.contains({from, to}))
        kind = EdgeKind::Illegal;
      else if (kind == EdgeKind::Illegal) // No rule applies, as in a kernel.
        kind = EdgeKind::Plain;
      text += edge(from, to, styleOf(kind));
    }
    for (Index to : {each.merge, each.continueTarget})
      if (to != kNone && to != from && !targets.contains(to))
        text += edge(from, to,
                     std::string("style=dotted, arrowhead=empty, color=") +
                         (offending.contains({from, to}) ? "red, penwidth=2.5" : "gray60"));
  }
  return text;
}

} // namespace explain

Result<std::string> renderGraph(std::string_view dot, const std::string &format, double seconds) {
  Result<CommandOutcome> drawn = Process::run({"dot", "-T" + format}, dot, seconds);
  if (!drawn)
    return drawn.error();
  if (drawn->status != 0)
    return Error{ErrorKind::System, "Graphviz's dot failed: " + drawn->messages};
  return std::move(drawn->output);
}

} // namespace spvrt
