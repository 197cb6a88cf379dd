#include "glsl/prepare/Prepare.h"

#include <algorithm>

namespace spvrt::glsl {

using spv::Op;

void simplifyEqualTargets(PreparedModule &editor) {
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    if (it->opcode != Op::OpBranchConditional || it->operands[1] != it->operands[2])
      continue;
    Id target = it->operands[1];
    auto merge = std::prev(it);
    if (merge->opcode == Op::OpSelectionMerge && merge->operands[0] != target) {
      // Blocks inside may leave for the merge block, so the construct has to stay.
      *it = {Op::OpSwitch, 0, 0, {editor.constant(0), target}};
      continue;
    }
    if (merge->opcode == Op::OpSelectionMerge)
      editor.code.erase(merge);
    *it = {Op::OpBranch, 0, 0, {target}};
  }
}

void simplifySelectors(PreparedModule &editor) {
  for (auto it = editor.code.begin(); it != editor.code.end(); ++it) {
    if (it->opcode != Op::OpSwitch)
      continue;
    if (const Inst &selector = editor.definition(it->operands[0]);
        selector.opcode == Op::OpSpecConstantOp)
      it->operands[0] =
          editor.insert(std::prev(it), Op::OpCopyObject, selector.type, {selector.result});
    const Words &format = editor.typeOf(it->operands[0]).operands;
    // The literals of a narrow selector are extended to 32 bits already.
    if (format[0] < 32)
      it->operands[0] =
          editor.insert(std::prev(it), format[1] ? Op::OpSConvert : Op::OpUConvert,
                        editor.type(Op::OpTypeInt, {32, format[1]}), {it->operands[0]});
    if (format[0] != 64)
      continue;
    // The new selector is the number of the matching case, from 1.
    const Words &old = it->operands;
    Id wideType = editor.definition(old[0]).type;
    Id boolType = editor.boolType();
    Words narrow{editor.constant(0), old[1]};
    auto merge = std::prev(it);
    for (uint32_t i = 2, number = 1; i < old.size(); i += 3, ++number) {
      Id literal = editor.declare(Op::OpConstant, wideType, {old[i], old[i + 1]});
      Id matches = editor.insert(merge, Op::OpIEqual, boolType, {old[0], literal});
      narrow[0] = editor.insert(merge, Op::OpSelect, editor.uintType(),
                                {matches, editor.constant(number), narrow[0]});
      editor.directions.temporaries.insert(narrow[0]);
      narrow.insert(narrow.end(), {number, old[i + 2]});
    }
    *it = {Op::OpSwitch, 0, 0, narrow};
  }
}

} // namespace spvrt::glsl
