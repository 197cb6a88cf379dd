#include "run/harness/stages/Compute.h"

namespace spvrt::harness {
namespace {

constexpr auto kPayload = spv::StorageClass::TaskPayloadWorkgroupEXT;

/// Each workgroup records its grid and its payload, and then launches no mesh shader.
class Task final : public Compute {
public:
  explicit Task(const StageContext &context) : Compute(context, "Task") {
    plan::Field layout = wordStruct("workgroup", {{"grid", plan::kUint32, 3}});
    // Where the versions' payloads differ, the first names the words that they share.
    for (const AnalyzedShader *version : versions)
      if (Payload payload = Payload::find({&version, 1}, kPayload))
        layout.members.push_back(payload.layout(3 * 4));
    records = addRecords({.name = "the stage's output", .observed = true}, layout, stage);
    draft.plan.features.emplace_back("vertexPipelineStoresAndAtomics");
    addPartner(Model::MeshEXT, 1);
  }

  plan::Program program(const AnalyzedShader &version) const override {
    return {{record(version).words, version.name}, {makeIdleMesh(), "main"}, {}};
  }

  std::optional<Lowered> simulated(const AnalyzedShader &version) const override {
    return record(version);
  }

private:
  Lowered record(const AnalyzedShader &version) const {
    EntryBuilder editor(version);
    Id uint = editor.uintType(), zero = editor.constant(0);
    Id capture = editor.function({uint, uint, uint},
                                 [&](const Words &grid) { writeCapture(editor, version, grid); });
    for (const auto &[function, body] : version.functions)
      for (const Instruction &instruction : body)
        if (instruction.opcode() == Op::OpEmitMeshTasksEXT) {
          editor.cursor = editor.positionOf(instruction);
          Words grid;
          for (size_t axis = 0; axis < 3; ++axis)
            grid.push_back(editor.asWord(std::exchange(editor.cursor->operands[axis], zero)));
          editor.call(capture, grid);
        }
    editor.beginMain();
    editor.callShader();
    editor.call(capture, {zero, zero, zero});
    editor.emit(Op::OpEmitMeshTasksEXT, {zero, zero, zero});
    return {editor.finish(), editor.origins()};
  }

  void writeCapture(EntryBuilder &editor, const AnalyzedShader &version, const Words &grid) const {
    Id buffer = editor.wordBuffer(records.binding, false);
    editor.barrier();
    // Vulkan takes the grid from the first invocation.
    editor.when(editor.isFirstInWorkgroup(), [&] {
      Id first = editor.scale(editor.gridIndex(), records.words, editor.constant(0));
      for (uint32_t axis = 0; axis < 3; ++axis)
        editor.storeWord(buffer, first, axis, grid[axis]);
      if (Id variable = version.variableIn(kPayload))
        PayloadCopier(editor, {&version.module, variable})
            .writeTo(buffer, editor.add(first, editor.constant(3)));
    });
  }

  static Words makeIdleMesh() {
    using enum spv::ExecutionMode;
    EntryBuilder editor(Model::MeshEXT);
    editor.mode(LocalSize, {1, 1, 1});
    editor.mode(OutputPoints);
    editor.mode(OutputVertices, {1});
    editor.mode(OutputPrimitivesEXT, {1});
    editor.beginMain();
    return editor.finish();
  }

  Records records;
};

} // namespace

std::unique_ptr<Stage> makeTask(const StageContext &context) {
  return std::make_unique<Task>(context);
}

} // namespace spvrt::harness
