#include "run/harness/Varyings.h"
#include "run/harness/stages/Compute.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using Storage = spv::StorageClass;
constexpr Storage kPayload = Storage::TaskPayloadWorkgroupEXT;

/// Where the vertices, and the primitives, lie in a workgroup's record. In words.
struct Section {
  uint32_t first, stride;
};

/// A mesh shader may not read its outputs, so each store to one goes to the capture buffer instead.
class Redirector {
public:
  Redirector(const AnalyzedShader &shader, EntryBuilder &editor, Records records,
             const std::array<Section, 2> &sections, bool keepsStores)
      : module(shader.module), editor(editor), records(records), sections(sections),
        keepsStores(keepsStores), buffer(editor.wordBuffer(records.binding, false)),
        outputs(outputsOf(shader)) {
    for (const Varying &output : outputs) {
      if (module.initializer(output.variable))
        throw Unsupported("an output of a mesh shader has an initializer, which is not captured");
      pointers[output.variable] = {&output, {}};
    }
    Id uint = editor.uintType();
    setCounts = editor.function({uint, uint}, [&](const Words &counts) {
      // Vulkan takes them from the first invocation.
      editor.when(editor.isFirstInWorkgroup(), [&] {
        for (uint32_t place : {0, 1})
          editor.storeWord(buffer, recordStart(), place, counts[place]);
      });
    });
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body)
        visit(instruction);
  }

private:
  struct Pointer {
    const Varying *output;
    /// The first chooses the vertex or primitive.
    Words indices;
  };

  Id recordStart() { return editor.scale(editor.gridIndex(), records.words, editor.constant(0)); }

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    editor.cursor = editor.positionOf(instruction);
    if (op == Op::OpSetMeshOutputsEXT) {
      editor.call(setCounts,
                  {editor.asWord(instruction.operand(0)), editor.asWord(instruction.operand(1))});
      editor.code.erase(editor.cursor);
      return;
    }
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand) {
      auto found = pointers.find(instruction.operand(operand));
      if (!instruction.operands[operand].isId() || found == pointers.end())
        continue;
      if (instruction.has(Trait::PlainAccessChain) || op == Op::OpCopyObject) {
        Words &indices = (pointers[instruction.result] = found->second).indices;
        indices.insert(indices.end(), instruction.words.begin() + 4, instruction.words.end());
      } else if (op == Op::OpStore) {
        // The simulator checks the indices of the store itself, before it is captured.
        edit::Editor::Position own = editor.cursor,
                               before = keepsStores ? editor.cursor++ : std::prev(own);
        store(found->second, instruction.operand(1));
        while (++before != editor.cursor)
          before->origin = own->origin;
        if (!keepsStores)
          editor.code.erase(own);
      } else if (!module.isRemark(instruction)) {
        throw Unsupported("a mesh shader's output is an operand of Op" +
                          std::string(instruction.spec->name) + ", and only stores are captured");
      }
    }
  }

  void store(const Pointer &pointer, Id value) {
    const Varying &output = *pointer.output;
    if (pointer.indices.empty()) {
      for (uint32_t at = 0; at < module.length(module.contents(output.variable)); ++at)
        store({&output, {editor.constant(at)}},
              editor.compute(Op::OpCompositeExtract, output.type, {value, at}));
      return;
    }
    Section section = sections[output.patch];
    Id first = editor.scale(editor.asWord(pointer.indices[0]), section.stride, recordStart());
    // The way to the element that the pointer leads to if all its computed indices are 0.
    Words path;
    for (Id at : std::span(pointer.indices).subspan(1))
      path.push_back(module.value(at).empty() ? 0 : static_cast<uint32_t>(module.value(at)[0]));
    auto isWithin = [&](const Leaf &leaf) {
      return leaf.path.size() >= path.size() &&
             std::equal(path.begin(), path.end(), leaf.path.begin());
    };
    auto start = std::ranges::find_if(output.leaves, isWithin);
    for (size_t step = 0; step < path.size(); ++step) {
      if (!module.value(pointer.indices[step + 1]).empty())
        continue;
      path[step] = 1;
      if (auto next = std::ranges::find_if(output.leaves, isWithin); next != output.leaves.end())
        first =
            editor.scale(editor.asWord(pointer.indices[step + 1]), next->word - start->word, first);
      path[step] = 0;
    }
    for (const Leaf &leaf : output.leaves)
      if (isWithin(leaf))
        storeLeaf(leaf, std::span(leaf.path).subspan(path.size()), value, first,
                  section.first + leaf.word);
  }

  void storeLeaf(const Leaf &leaf, WordSpan path, Id value, Id first, uint32_t place) {
    if (!path.empty()) {
      if (!editor.canCompute(leaf.scalar))
        editor.capability(leaf.scalar.isFloat() ? spv::Capability::Float16
                                                : spv::Capability::Int16);
      Words operands{value};
      operands.insert(operands.end(), path.begin(), path.end());
      value = editor.compute(Op::OpCompositeExtract, leaf.type, operands);
    }
    if (module[leaf.type].opcode() == Op::OpTypeBool)
      value = editor.select(value, editor.constant(1), editor.constant(0));
    for (Id part : editor.toWords(leaf.scalar, value))
      if (part)
        editor.storeWord(buffer, first, place++, part);
  }

  const Module &module;
  EntryBuilder &editor;
  Records records;
  std::array<Section, 2> sections;

  bool keepsStores;
  Id buffer, setCounts = 0;
  std::vector<Varying> outputs;
  std::map<Id, Pointer> pointers;
};

/// No primitive reaches the driver, so neither counts nor indices that are out of range can harm
/// it.
class Mesh final : public Compute {
public:
  explicit Mesh(const StageContext &context)
      : Compute(context, "Mesh"), payload(Payload::find(versions, kPayload)) {
    plan::Field record = wordStruct(
        "workgroup", {{"vertexCount", plan::kUint32, 1}, {"primitiveCount", plan::kUint32, 1}});
    uint32_t end = 2;
    for (bool isPrimitive : {false, true}) {
      plan::Field &section = record.members.emplace_back(layOutSection(isPrimitive));
      section.offset = end * 4;
      sections[isPrimitive] = {end, section.stride / 4};
      end += section.count * section.stride / 4;
    }
    record.members.push_back({"(end)", end * 4, plan::kUint32});
    records = addRecords({.name = "the stage's output", .observed = true}, record, stage,
                         [](Filler &, plan::Plan &plan, uint32_t index) {
                           plan::Resource &resource = plan.resources[index];
                           fillWithSentinel(resource.data.edit());
                           for (uint64_t at = 0; at < resource.layout.count; ++at) // The counts.
                             plan::writeBits(resource.data.edit(), at * resource.layout.stride * 8,
                                             64, 0);
                         });
    draft.plan.features.emplace_back("vertexPipelineStoresAndAtomics");
    if (!payload)
      return;
    plan::Field fed{.name = "task"};
    for (const AnalyzedShader *version : versions)
      if (Payload own = Payload::find({&version, 1}, kPayload); own.words() * 4 > extentOf(fed))
        fed.members = {own.layout()};
    feed = addRecords({.name = "the task's payload"}, fed, VK_SHADER_STAGE_TASK_BIT_EXT,
                      Draft::random, 1);
    addPartner(Model::TaskEXT, 1);
  }

  plan::Program program(const AnalyzedShader &version) const override {
    return {{capture(version, false).words, version.name},
            {payload ? makeFeedingTask(version) : Words(), "main"},
            {}};
  }

  std::optional<Lowered> simulated(const AnalyzedShader &version) const override {
    return capture(version, true);
  }

private:
  Lowered capture(const AnalyzedShader &version, bool keepsStores) const {
    EntryBuilder editor(version);
    Redirector redirector(version, editor, records, sections, keepsStores);
    editor.beginMain();
    editor.emit(Op::OpSetMeshOutputsEXT, {editor.constant(0), editor.constant(0)});
    editor.callShader();
    return {editor.finish(), editor.origins()};
  }

  plan::Field layOutSection(bool isPrimitive) const {
    using enum spv::ExecutionMode;
    plan::Field section = emptyRecords(isPrimitive ? "primitive" : "vertex", 1);
    for (const AnalyzedShader *version : versions) {
      std::vector<Varying> outputs = outputsOf(*version);
      std::erase_if(outputs, [&](const Varying &output) { return output.patch != isPrimitive; });
      addToRecord(section, outputs);
      for (const Varying &output : outputs)
        section.count = std::max(section.count,
                                 version->module.length(version->module.contents(output.variable)));
      draft.requireLimit(isPrimitive ? "maxMeshOutputPrimitives" : "maxMeshOutputVertices",
                         version->modeOr(isPrimitive ? OutputPrimitivesEXT : OutputVertices, 1));
    }
    constexpr uint32_t kMostElements = 1 << 16;
    if (section.count > kMostElements)
      throw Unsupported("an output has " + std::to_string(section.count) + " elements");
    draft.requireLimit("maxMeshOutputComponents", section.stride / 4 - record::kLocations);
    return section;
  }

  /// The first task workgroup passes the launch's grid on, so the mesh shader gets the same with a
  /// task shader as without.
  Words makeFeedingTask(const AnalyzedShader &version) const {
    EntryBuilder editor(Model::TaskEXT);
    editor.mode(spv::ExecutionMode::LocalSize, {1, 1, 1});
    Id own = version.variableIn(kPayload), buffer = editor.wordBuffer(feed.binding, true);
    PayloadCopier copier(editor, own ? Payload{&version.module, own} : payload, kPayload);
    editor.beginMain();
    Id zero = editor.constant(0);
    copier.readFrom(buffer, zero);
    Id isFirst = editor.test(Op::OpIEqual, editor.gridIndex(), zero);
    Id grid = editor.builtin(spv::BuiltIn::NumWorkgroups, plan::kUint32, 3);
    Words operands;
    for (uint32_t axis = 0; axis < 3; ++axis)
      operands.push_back(
          editor.select(isFirst, editor.apply(Op::OpCompositeExtract, grid, axis), zero));
    operands.push_back(copier.variable);
    editor.emit(Op::OpEmitMeshTasksEXT, operands);
    return editor.finish();
  }

  Payload payload;
  Records records, feed;
  std::array<Section, 2> sections{};
};

} // namespace

std::unique_ptr<Stage> makeMesh(const StageContext &context) {
  return std::make_unique<Mesh>(context);
}

} // namespace spvrt::harness
