#include "run/instrument/Watcher.h"

#include "run/instrument/Scalars.h"
#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

using spv::Decoration;
using Storage = spv::StorageClass;

bool isOutput(const Module &module, Id variable) {
  if (module[variable].opcode() != Op::OpVariable)
    return false;
  Storage storage = module.storage(variable);
  return storage == Storage::Output || storage == Storage::TaskPayloadWorkgroupEXT ||
         storage == Storage::IncomingRayPayloadKHR || storage == Storage::IncomingCallableDataKHR;
}

/// Adds code that puts `tag` in place of the `bits` of a scalar.
Id addTag(EntryBuilder &editor, const ScalarPart &part, Id value, Id bits, Id tag) {
  constexpr uint32_t kExponent = 0x7F800000, kLeastNormal = 0x00800000;
  Id uint = editor.uintType(), zero = editor.constant(0);
  Id plain = part.type == uint ? value : editor.compute(Op::OpBitcast, uint, {value});
  Id changes = editor.apply(Op::OpBitwiseAnd, editor.apply(Op::OpBitwiseXor, plain, tag), bits);
  Id tagged = editor.apply(Op::OpBitwiseXor, plain, changes);
  if (part.scalar.isFloat()) { // A driver may flush a denormal, and its tag with it.
    Id exponent = editor.apply(Op::OpBitwiseAnd, plain, editor.constant(kExponent));
    Id isTiny = editor.test(Op::OpLogicalAnd, editor.test(Op::OpIEqual, exponent, zero),
                            editor.test(Op::OpINotEqual, bits, zero));
    tagged = editor.add(tagged, editor.select(isTiny, editor.constant(kLeastNormal), zero));
  }
  return part.type == uint ? tagged : editor.compute(Op::OpBitcast, part.type, {tagged});
}

} // namespace

Id Watcher::isWatchedObject(const PointerFacts &place) {
  Id isObject =
      editor.test(Op::OpIEqual, report.read(slot::kWatchedObject), editor.constant(place.object));
  if (!place.element)
    return isObject;
  return editor.test(Op::OpLogicalAnd, isObject,
                     editor.test(Op::OpIEqual, report.read(slot::kWatchedElement), place.element));
}

Id Watcher::coversWatchedByte(const PointerFacts &place, Id type) {
  Id distance = editor.apply(Op::OpISub, report.read(slot::kWatchedPlace), place.offset);
  Id covers = isWatchedObject(place);
  auto require = [&](Id value, uint32_t limit) {
    covers = editor.test(Op::OpLogicalAnd, covers,
                         editor.test(Op::OpULessThan, value, editor.constant(limit)));
  };
  model::Part part = place.seenAs(type);
  require(distance, model::extentOf(module, part));
  // The components of a column of a row-major matrix lie a row apart.
  if (module[type].opcode() == Op::OpTypeVector && part.isRowMajor && part.isInMatrix)
    require(editor.apply(Op::OpUMod, distance, editor.constant(part.matrixStride)),
            model::scalarSize(module, module.element(type)));
  return covers;
}

Id Watcher::isWatchedTexel(const PointerFacts &image, Id coordinate) {
  Id type = module[coordinate].type, isWatched = isWatchedObject(image);
  bool isVector = module[type].opcode() == Op::OpTypeVector;
  for (uint32_t axis = 0; axis < (isVector ? std::min(module.length(type), 3U) : 1); ++axis) {
    Id own = isVector
                 ? editor.compute(Op::OpCompositeExtract, module.element(type), {coordinate, axis})
                 : coordinate;
    isWatched = editor.test(
        Op::OpLogicalAnd, isWatched,
        editor.test(Op::OpIEqual, editor.asWord(own), report.read(slot::kWatchedPlace + axis)));
  }
  return isWatched;
}

/// The store is ordered as the shader's own is, so the last to write the place is the last here.
void Watcher::noteWriter(Id isWatched) {
  Id place =
      editor.select(isWatched, editor.constant(slot::kWriter), editor.constant(slot::kOtherWriter));
  editor.emit(Op::OpStore, {report.wordAtIndex(place), editor.constant(editor.cursor->origin)});
}

void Watcher::visit(const Instruction &instruction, const PointerFacts &place) {
  Op op = instruction.opcode();
  bool isKnown = place.object != plan::kNone;
  if (op == Op::OpLoad && isKnown && module[instruction.type].opcode() == Op::OpTypeImage)
    images[instruction.result] = place;
  if (op == Op::OpCopyObject && images.contains(instruction.operand(0)))
    images[instruction.result] = images[instruction.operand(0)];
  if (op == Op::OpImageTexelPointer && isKnown)
    texels[instruction.result] = isWatchedTexel(place, instruction.operand(1));
  std::optional<size_t> operand = instruction.writtenOperand();
  if (!operand)
    return;
  Id target = instruction.operand(*operand);
  if (images.contains(target))
    noteWriter(isWatchedTexel(images[target], instruction.operand(1)));
  else if (texels.contains(target))
    noteWriter(texels[target]);
  else if (isKnown && module[module[target].type].opcode() == Op::OpTypePointer)
    noteWriter(coversWatchedByte(place, module.element(module[target].type)));
}

void Watcher::reach(const PointerFacts &place) {
  Id isBeyond =
      editor.test(Op::OpLogicalAnd, isWatchedObject(place),
                  editor.test(Op::OpUGreaterThan, place.end, report.read(slot::kWatchedPlace)));
  report.raise(overrun,
               editor.select(isBeyond, editor.constant(editor.cursor->origin), editor.constant(0)));
}

void tagOutputs(const AnalyzedShader &shader, Report &report) {
  const Module &module = shader.module;
  EntryBuilder &editor = report.editor;
  std::set<Id> loaded;
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body)
      if (instruction.opcode() == Op::OpLoad)
        loaded.insert(module.rootOf(instruction.operand(0)));
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &store : body) {
      Id root = store.opcode() == Op::OpStore ? module.rootOf(store.operand(0)) : 0;
      if (!root || !isOutput(module, root))
        continue;
      // A tag hardly changes a float. An integer may be an index, for the shader or for the device.
      bool tagsIntegers = !loaded.contains(root) && (module.storage(root) != Storage::Output ||
                                                     module.decoration(root, Decoration::Location));
      editor.cursor = editor.positionOf(store);
      Id bits = report.read(slot::kTagBits);
      Id tag = editor.apply(Op::OpShiftRightLogical, editor.constant(editor.cursor->origin),
                            report.read(slot::kTagShift));
      tag = editor.apply(Op::OpBitwiseXor, tag, report.read(slot::kTagMask));
      Id type = module[store.operand(1)].type, &value = editor.cursor->operands[1];
      for (const ScalarPart &part : scalarsOf(module, type, false)) {
        if (part.scalar.bits != 32 || module[part.type].opcode() == Op::OpTypeBool ||
            (!part.scalar.isFloat() && !tagsIntegers))
          continue;
        if (part.path.empty()) {
          value = addTag(editor, part, value, bits, tag);
          continue;
        }
        Words operands = part.path;
        operands.insert(operands.begin(), value);
        Id scalar = editor.compute(Op::OpCompositeExtract, part.type, operands);
        operands.insert(operands.begin(), addTag(editor, part, scalar, bits, tag));
        value = editor.compute(Op::OpCompositeInsert, type, operands);
      }
    }
}

std::map<uint32_t, uint32_t> watchSlots(const plan::Watch &watch, const plan::Plan &plan,
                                        const Setting &setting) {
  const plan::Resource &resource = plan.resources[watch.resource];
  std::map<uint32_t, uint32_t> slots{{slot::kWatchedObject, plan::kNone},
                                     {slot::kWatchedPlace, watch.byte},
                                     {slot::kTagBits, watch.tagShift ? 0xFF : 0},
                                     {slot::kTagShift, watch.tagShift.value_or(0)},
                                     {slot::kTagMask, watch.tagMask},
                                     {slot::kWatchedAccess, watch.access}};
  if (const plan::Format *format = plan::findFormat(resource.format)) {
    const plan::Shape &shape = resource.shape;
    uint64_t texel = watch.byte / format->size, row = texel / shape.width;
    bool hasRows = shape.view != VK_IMAGE_VIEW_TYPE_1D_ARRAY;
    slots[slot::kWatchedPlace] = texel % shape.width;
    slots[slot::kWatchedPlace + 1] = hasRows ? row % shape.height : row;
    slots[slot::kWatchedPlace + 2] = row / shape.height;
  }
  for (uint32_t object = 0; object < setting.bindings.size(); ++object)
    for (uint32_t element = 0; element < setting.bindings[object].elements.size(); ++element)
      if (setting.bindings[object].elements[element].resource == watch.resource) {
        slots[slot::kWatchedObject] = object;
        slots[slot::kWatchedElement] = element;
        return slots;
      }
  if (resource.addressable) {
    slots[slot::kWatchedObject] = setting.addressedObject();
    for (const plan::Resource &earlier : std::span(plan.resources).first(watch.resource))
      slots[slot::kWatchedPlace] += earlier.addressable ? plan::addressSpan(earlier) : 0;
  }
  return slots;
}

} // namespace spvrt::instrument
