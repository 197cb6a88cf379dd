#include "prove/interface/Version.h"

#include "model/view/Names.h"

#include <algorithm>
#include <numeric>

namespace spvrt::interface {
namespace {

using prove::Kind;
using scalar::kNone;

/// Whether a term is plainly the same for all invocations: it is made of constants, of what is read
/// from constant memory, and of the trips of loops.
bool isUniform(const prove::Graph &graph, Term term, int depth = 0) {
  prove::Node node = graph[term];
  if (node.kind == Kind::Carried)
    return node.data == prove::kTripCounter;
  return depth < 8 && node.kind < Kind::Store && node.kind != Kind::Input &&
         node.kind != Kind::Undefined &&
         std::ranges::all_of(
             node.operands, [&](Term each) { return isUniform(graph, each, depth + 1); });
}

/// Visits the path of each scalar of a type.
void forEachPath(const model::Module &module, Id type, Path &path,
                 const std::function<void()> &visit) {
  uint32_t count = countParts(module, type);
  if (count == 0 && module[type].opcode() != Op::OpTypeStruct)
    return visit();
  for (uint32_t part = 0; part < count; ++part) {
    path.push_back(part);
    forEachPath(module, module.part(type, part), path, visit);
    path.pop_back();
  }
}

} // namespace

bool overlaps(const Path &left, const Path &right) {
  for (size_t i = 0; i < std::min(left.size(), right.size()); ++i)
    if (left[i] != right[i] && left[i] != kAnyIndex && right[i] != kAnyIndex)
      return false;
  return true;
}

Path withoutFirst(const Path &path, size_t count) {
  return {path.begin() + std::min(count, path.size()), path.end()};
}

uint32_t countParts(const model::Module &module, Id type) {
  const Instruction &definition = module[type];
  Op op = definition.opcode();
  if (op == Op::OpTypeArray || op == model::newer::kTypeVectorId) {
    std::span<const uint64_t> length = module.value(definition.operand(1));
    return length.empty() ? kUnbounded : std::clamp<uint64_t>(length[0], 1, kUnbounded);
  }
  if (op == Op::OpTypeVector || op == Op::OpTypeMatrix)
    return definition.operand(1);
  return op == Op::OpTypeStruct         ? definition.operands.size()
         : op == Op::OpTypeRuntimeArray ? kUnbounded
                                        : 0;
}

Version::Version(const prove::Pair &pair, size_t number)
    : pair(pair), number(number), entry(*pair.programs.entries[number]), declared(entry.module),
      program(pair.programs.forms[number]), behavior(pair.behaviors[number]),
      live(pair.findLive(number)), trace(behavior.trace.size()),
      starts(program.operations.size() + 2) {
  for (auto [value, term] : behavior.trace)
    ++starts[value + 2];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (auto step : behavior.trace)
    trace[starts[step.first + 1]++] = step;

  // A vertex that is picked from a copy of an array is read from the array.
  std::set<uint64_t> vertexInputs;
  for (bool isMarking : {false, true})
    for (Term term = prove::kTrue; term < live.size(); ++term)
      if (pair.graph.kindOf(term) != Kind::Input || pair.graph[term].operands.empty())
        continue;
      else if (isMarking)
        live[term] = vertexInputs.contains(pair.graph[term].data);
      else if (live[term])
        vertexInputs.insert(pair.graph[term].data);

  for (scalar::Value value : program.schedule)
    if (const scalar::Operation &operation = program.operations[value];
        operation.op == scalar::Op::Call && !termsOf(value).empty() &&
        (pair.graph.widthOf(termsOf(value)[0].second) == prove::kMemory || isLiveOperation(value)))
      calls.push_back(value);
  // The descriptors come first, as an access to an image means those that its handle comes from.
  for (bool isOfImages : {false, true})
    for (const scalar::Access &access : program.accesses)
      if (bool isOfImage =
              access.target != kNone && program.operations[access.target].op != scalar::Op::Address;
          isOfImage == isOfImages && behavior.isReached[access.block])
        addUses(access);
}

std::span<const std::pair<scalar::Value, Term>> Version::termsOf(scalar::Value value) const {
  return std::span(trace).subspan(starts[value], starts[value + 1] - starts[value]);
}

bool Version::isLiveOperation(scalar::Value value) const {
  return std::ranges::any_of(termsOf(value), [&](auto step) { return isLive(step.second); });
}

std::vector<Path> Version::findUsedParts(const scalar::Access &access) const {
  if (access.call != kNone)
    return access.writes || std::ranges::binary_search(calls, access.call) ||
                   isLiveOperation(access.call)
               ? std::vector<Path>(1)
               : std::vector<Path>();
  // Optimizers drop the store of an undefined value. A new one destroys a payload or a default.
  if (number == 1 && access.writes && access.variable &&
      (declared.storage(access.variable) != StorageClass::Output ||
       builtInOf(staticPlaceOf(access))))
    return std::vector<Path>(1);
  auto isUsed = [&](scalar::Value value) {
    return !access.writes
               ? isLiveOperation(value)
               : std::ranges::any_of(termsOf(value), [&](auto step) {
                   return pair.graph.kindOf(pair.graph.atomOf(step.second)) != Kind::Undefined;
                 });
  };
  size_t count = std::ranges::count_if(access.scalars, isUsed), index = 0;
  std::vector<Path> parts(count == access.scalars.size() && count != 0);
  Path path;
  if (count != 0 && parts.empty())
    forEachPath(declared, access.type, path, [&] {
      if (isUsed(access.scalars.at(index++)))
        parts.push_back(path);
    });
  return parts;
}

void Version::findDescriptors(Term handle, std::set<Term> &visited,
                              std::vector<size_t> &found) const {
  prove::Node node = pair.graph[handle];
  if (node.width != prove::kOpaque || !visited.insert(handle).second)
    return;
  if (auto load = descriptors.find(handle); load != descriptors.end())
    return found.push_back(load->second);
  for (Term each : node.operands)
    findDescriptors(each, visited, found);
  for (Term each : pair.definitionOf(number, handle))
    findDescriptors(each, visited, found);
}

void Version::addUses(const scalar::Access &access) {
  const prove::Graph &graph = pair.graph;
  Use use{&access, {access.variable, access.rootType}, findUsedParts(access)};
  if (access.target != kNone && program.operations[access.target].op != scalar::Op::Address) {
    std::set<Term> visited;
    std::vector<size_t> sources;
    for (auto [value, handle] : termsOf(access.target))
      findDescriptors(handle, visited, sources);
    std::set<std::pair<MemoryPart, Term>> places;
    for (size_t source : sources)
      places.emplace(uses[source].place, uses[source].varyingIndex);
    for (const auto &[place, index] : places)
      uses.push_back({&access, place, use.usedParts, index});
    return;
  }

  for (scalar::Value index : access.path) {
    auto terms = termsOf(index);
    bool isKnown = !terms.empty() && graph.bitsOf(terms[0].second) &&
                   std::ranges::count(terms, terms[0]) == std::ssize(terms);
    use.place.path.push_back(isKnown ? *graph.bitsOf(terms[0].second) : kAnyIndex);
  }
  if (declared.decoration(access.variable, Decoration::Binding) && !access.path.empty() &&
      declared.isArray(access.rootType))
    for (auto [value, index] : termsOf(access.path[0]))
      if (!isUniform(graph, index))
        use.varyingIndex = index;
  for (scalar::Value scalar : access.scalars)
    for (auto [value, term] : termsOf(scalar))
      if (graph.widthOf(term) == prove::kOpaque && access.reads)
        descriptors.try_emplace(term, uses.size());
  uses.push_back(std::move(use));
}

MemoryPart Version::staticPlaceOf(const scalar::Access &access) const {
  MemoryPart place{access.variable, access.rootType};
  for (scalar::Value index : access.path)
    place.path.push_back(program.operations[index].op == scalar::Op::Constant
                             ? program.operations[index].immediate
                             : kAnyIndex);
  return place;
}

std::optional<uint32_t> Version::builtInOf(const MemoryPart &place) const {
  Id type = place.type;
  size_t depth = 0;
  for (; type != 0 && declared.isArray(type); ++depth)
    type = declared.element(type);
  if (depth < place.path.size())
    if (auto builtIn = declared.decoration(type, Decoration::BuiltIn, place.path[depth]))
      return builtIn;
  return declared.decoration(place.root, Decoration::BuiltIn);
}

std::string Version::keyOf(const MemoryPart &place) const {
  if (auto builtIn = builtInOf(place))
    return "the built-in " + enumerantName("BuiltIn", *builtIn);
  return place.root ? model::placeOfVariable(declared, place.root) : "a buffer reference";
}

std::string Version::describe(const MemoryPart &place) const {
  return !place.root || builtInOf(place) ? keyOf(place)
                                         : model::describeVariable(declared, place.root);
}

void Changes::add(std::string what, Change::Effect effect) {
  if (std::ranges::find(all, what, &Change::what) == all.end())
    all.push_back({effect, std::move(what)});
}

} // namespace spvrt::interface
