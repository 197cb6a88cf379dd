// Debug names and decorations, which become attributes of their target's op.

#include "ir/deserialize/ModuleImporter.h"

namespace spvrt::importer {
namespace {

using enum spv::Op;

bool isGroupUse(const Instruction &instruction) {
  return instruction.opcode() == OpGroupDecorate || instruction.opcode() == OpGroupMemberDecorate;
}

/// Upstream's attribute for a decoration that is a flag, a number or a built-in; else empty.
llvm::StringRef shortForm(const Instruction &annotation) {
  if (annotation.opcode() != OpDecorate)
    return {};
  auto decoration = static_cast<spv::Decoration>(annotation.operand(1));
  // `alignment` means something else on a load.
  if (decoration == spv::Decoration::Alignment || annotation.operands.size() > 3)
    return {};
  if (annotation.operands.size() == 3 && decoration != spv::Decoration::BuiltIn &&
      annotation.operands[2].kind->encoding != binary::Encoding::Integer)
    return {};
  return dialect::attributeOfDecoration(annotation.operand(1));
}

} // namespace

/// Files an instruction under its targets. False if it has none.
bool ModuleImporter::collectAnnotation(const Instruction &instruction) {
  auto add = [&](uint32_t operand) {
    annotations.push_back({&instruction, operand});
    ++facts[instruction.operand(operand)].annotationCount;
  };
  if (isGroupUse(instruction)) {
    for (uint32_t i = 1; i < instruction.operands.size(); ++i)
      if (instruction.operands[i].isId())
        add(i);
    return instruction.operands.size() > 1;
  }
  if (instruction.opcode() != OpName && instruction.opcode() != OpMemberName &&
      (instruction.spec->role != binary::Role::Annotation || instruction.result))
    return false;
  add(0);
  imitatesGenerated |= instruction.opcode() == OpName &&
                       instruction.string(1).starts_with(dialect::kGeneratedPrefix);
  return true;
}

void ModuleImporter::sortAnnotations() {
  llvm::SmallVector<Annotation, 64> collected = annotations;
  auto factsOf = [&](Annotation each) -> Facts & {
    return facts[each.instruction->operand(each.operand)];
  };
  // Each target gets a range, which is filled from its end.
  uint32_t end = 0;
  for (Annotation each : collected)
    if (Facts &target = factsOf(each); target.firstAnnotation == 0)
      target.firstAnnotation = end += target.annotationCount;
  for (Annotation each : llvm::reverse(collected))
    annotations[--factsOf(each).firstAnnotation] = each;
}

void ModuleImporter::consume(Id id, llvm::function_ref<bool(const Instruction &)> held) {
  Annotation *first = annotations.data() + facts[id].firstAnnotation;
  facts[id].annotationCount =
      std::remove_if(first, first + facts[id].annotationCount,
                     [&](Annotation each) { return held(*each.instruction); }) -
      first;
}

std::optional<llvm::StringRef> ModuleImporter::nameOf(Id id) const {
  for (Annotation each : annotationsOf(id))
    if (each.instruction->opcode() == OpName)
      return each.instruction->string(1);
  return std::nullopt;
}

/// The names of a struct's members, if each has exactly one.
mlir::ArrayAttr ModuleImporter::memberNames(Id id) {
  if (definition(id).opcode() != OpTypeStruct)
    return {};
  llvm::SmallVector<mlir::Attribute> names(definition(id).operands.size());
  for (Annotation each : annotationsOf(id)) {
    if (each.instruction->opcode() != OpMemberName)
      continue;
    uint32_t member = each.instruction->operand(1);
    if (member >= names.size() || names[member])
      return {};
    names[member] = builder.getStringAttr(each.instruction->string(2));
  }
  return names.empty() || llvm::is_contained(names, nullptr) ? nullptr
                                                             : builder.getArrayAttr(names);
}

mlir::NamedAttrList ModuleImporter::annotationAttrs(Id id, llvm::StringRef implied,
                                                    bool prefixedOnly) {
  mlir::NamedAttrList attrs;
  bool impliesName = !implied.empty() && !implied.starts_with(dialect::kGeneratedPrefix);
  if (!isAnnotated(id) && !impliesName)
    return attrs;
  std::optional<llvm::StringRef> name = nameOf(id);
  if (name && !(impliesName && name == implied))
    attrs.append(key(dialect::kNameAttr), builder.getStringAttr(*name));
  else if (!name && impliesName)
    attrs.append(key(dialect::kUnnamedAttr), builder.getUnitAttr());
  mlir::ArrayAttr members = memberNames(id);
  if (members)
    attrs.append(key(dialect::kMemberNamesAttr), members);

  llvm::SmallVector<mlir::Attribute> rest;
  bool firstName = true;
  for (auto [instruction, operand] : annotationsOf(id)) {
    if (instruction->opcode() == OpName ? std::exchange(firstName, false)
                                        : instruction->opcode() == OpMemberName && members)
      continue;
    if (llvm::StringRef form = shortForm(*instruction);
        !form.empty() && !prefixedOnly && !attrs.get(key(form))) {
      if (instruction->operands.size() == 2)
        attrs.append(key(form), builder.getUnitAttr());
      else if (instruction->operands[2].kind->encoding == binary::Encoding::Integer)
        attrs.append(key(form), integer(instruction->operand(2)));
      else
        attrs.append(key(form), literal(*instruction, 2));
      continue;
    }

    llvm::SmallVector<mlir::Attribute> entry{builder.getStringAttr(instruction->spec->name)};
    if (isGroupUse(*instruction)) {
      // The two numbers let export gather the targets into the same instructions again.
      entry.push_back(reference(instruction->operand(0), *instruction));
      entry.push_back(builder.getI64IntegerAttr(instruction - source.instructions().data()));
      entry.push_back(builder.getI64IntegerAttr(operand));
      if (instruction->opcode() == OpGroupMemberDecorate)
        entry.push_back(literal(*instruction, operand + 1));
    } else {
      entry.append(operandsOf(*instruction, 1).args);
    }
    rest.push_back(builder.getArrayAttr(entry));
  }
  if (!rest.empty())
    attrs.append(key(dialect::kAnnotationsAttr), builder.getArrayAttr(rest));
  return attrs;
}

void ModuleImporter::annotate(mlir::Operation *op, Id id, llvm::StringRef implied) {
  llvm::SmallVector<mlir::NamedAttribute> discardable;
  for (mlir::NamedAttribute attr : annotationAttrs(id, implied)) {
    if (op->getPropertiesStorage() &&
        llvm::is_contained(op->getName().getAttributeNames(), attr.getName()))
      op->setInherentAttr(attr.getName(), attr.getValue());
    else
      discardable.push_back(attr);
  }
  if (discardable.empty())
    return;
  mlir::NamedAttrList all(op->getRawDictionaryAttrs());
  for (mlir::NamedAttribute attr : discardable)
    all.set(attr.getName(), attr.getValue());
  op->setDiscardableAttrs(all.getDictionary(context));
}

} // namespace spvrt::importer
