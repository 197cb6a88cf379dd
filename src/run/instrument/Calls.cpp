#include "run/instrument/Rewrites.h"

namespace spvrt::instrument {

bool guardCalls(const AnalyzedShader &shader, const plan::RayTracing &rays, Report &report,
                Shadow &shadow) {
  using Table = plan::RayTracing::Table;
  EntryBuilder &editor = report.editor;
  bool counts = false;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      Op op = instruction.opcode();
      bool isTrace = op == Op::OpTraceRayKHR;
      if (!isTrace && op != Op::OpExecuteCallableKHR)
        continue;
      bool nests =
          isTrace ? shader.model != Model::RayGenerationKHR : shader.model == Model::CallableKHR;
      counts |= nests;
      edit::Inst &inst = *editor.positionOf(instruction);
      Words arguments(inst.operands.begin(), inst.operands.end() - 1), types;
      for (Id argument : arguments)
        types.push_back(editor.definition(argument).type);

      Id guarded = editor.function(types, [&](Words operands) {
        Id entry = editor.asWord(operands[isTrace ? 5 : 0]), one = editor.constant(1);
        if (isTrace)
          entry = editor.apply(Op::OpBitwiseAnd, entry, editor.constant(0xFFFF));
        // Without a table of miss shaders none runs. The executor makes that of hit groups long
        // enough.
        size_t entries = rays.tables[isTrace ? Table::Miss : Table::Callable].size();
        Id isBad = editor.test(Op::OpUGreaterThanEqual, entry,
                               editor.constant(isTrace && entries == 0 ? UINT32_MAX : entries));
        report.flag(isBad, Kind::OutOfBounds,
                    "an index into a shader binding table is out of range");
        Id depth = nests ? shadow.wordAt(editor.gridIndex()) : 0;
        if (nests) {
          // Vulkan's default stack has room for two callable shaders.
          Id isDeep = editor.test(Op::OpUGreaterThanEqual,
                                  editor.add(editor.atomic(Op::OpAtomicIAdd, depth, one), one),
                                  editor.constant(isTrace ? rays.depth : 2));
          report.flag(isDeep, Kind::OutOfBounds,
                      isTrace ? "traces nest deeper than the pipeline allows"
                              : "callable shaders nest more than two deep");
          isBad = editor.test(Op::OpLogicalOr, isBad, isDeep);
        }
        operands.push_back(inst.operands.back());
        editor.when(editor.compute(Op::OpLogicalNot, editor.boolType(), {isBad}),
                    [&] { editor.emit(op, operands); });
        if (nests)
          editor.atomic(Op::OpAtomicISub, depth, one);
      });
      arguments.insert(arguments.begin(), guarded);
      inst = {Op::OpFunctionCall, editor.type(Op::OpTypeVoid), editor.newId(), arguments};
    }
  return counts;
}

} // namespace spvrt::instrument
