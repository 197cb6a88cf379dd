#include "run/harness/LoopProbe.h"

#include "run/harness/EntryBuilder.h"

namespace spvrt::harness {

std::pair<plan::Plan, plan::Program> makeLoopProbe(uint32_t iterations) {
  EntryBuilder editor(Model::GLCompute);
  editor.mode(spv::ExecutionMode::LocalSize, {1, 1, 1});
  Id buffer = editor.wordBuffer(0, false), counter = editor.counter();
  Id loop = editor.newId(), end = editor.newId();
  editor.beginMain();
  // The bound comes from memory and each round stores, so that the loop cannot be folded.
  Id first = editor.wordPointer(buffer, editor.constant(0));
  Id bound = editor.load(first);
  editor.emit(Op::OpBranch, {loop});
  editor.label(loop);
  Id count = editor.add(editor.load(counter), editor.constant(1));
  editor.emit(Op::OpStore, {counter, count});
  editor.emit(Op::OpStore, {first, count});
  Id again = editor.compute(Op::OpULessThan, editor.boolType(), {count, bound});
  editor.emit(Op::OpLoopMerge, {end, loop, 0});
  editor.emit(Op::OpBranchConditional, {again, loop, end});
  editor.label(end);

  plan::Binding binding{.stages = VK_SHADER_STAGE_COMPUTE_BIT, .elements = {{.resource = 0}}};
  plan::Plan probe{.resources = {{.data = plan::Bytes(4), .observed = true}},
                   .pipelines = {{.stages = {plan::Stage{}}, .bindings = {binding}}},
                   .steps = {{.arguments = {1, 1, 1}}}};
  plan::writeBits(probe.resources[0].data.edit(), 0, 32, iterations);
  return {probe, {{editor.finish(), "main"}}};
}

} // namespace spvrt::harness
