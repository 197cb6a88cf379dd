// Debug names and decorations, which become attributes of their target's op.

#include "deserialize/ModuleImporter.h"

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
  if (isGroupUse(instruction)) {
    for (uint32_t i = 1; i < instruction.operands.size(); ++i)
      if (instruction.operands[i].isId())
        annotations[instruction.operand(i)].push_back({&instruction, i});
    return instruction.operands.size() > 1;
  }
  if (instruction.opcode() != OpName && instruction.opcode() != OpMemberName &&
      (instruction.spec->role != binary::Role::Annotation || instruction.result))
    return false;
  annotations[instruction.operand(0)].push_back({&instruction, 0});
  return true;
}

llvm::ArrayRef<ModuleImporter::Annotation> ModuleImporter::annotationsOf(Id id) const {
  auto found = annotations.find(id);
  return found == annotations.end() ? llvm::ArrayRef<Annotation>() : found->second;
}

void ModuleImporter::consume(Id id, llvm::function_ref<bool(const Instruction &)> held) {
  if (auto found = annotations.find(id); found != annotations.end())
    llvm::erase_if(found->second, [&](Annotation each) { return held(*each.instruction); });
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
  std::optional<llvm::StringRef> name = nameOf(id);
  if (name && !(impliesName && name == implied))
    attrs.append(dialect::kNameAttr, builder.getStringAttr(*name));
  else if (!name && impliesName)
    attrs.append(dialect::kUnnamedAttr, builder.getUnitAttr());
  mlir::ArrayAttr members = memberNames(id);
  if (members)
    attrs.append(dialect::kMemberNamesAttr, members);

  llvm::SmallVector<mlir::Attribute> rest;
  bool firstName = true;
  for (auto [instruction, operand] : annotationsOf(id)) {
    if (instruction->opcode() == OpName ? std::exchange(firstName, false)
                                        : instruction->opcode() == OpMemberName && members)
      continue;
    if (llvm::StringRef key = shortForm(*instruction);
        !key.empty() && !prefixedOnly && !attrs.get(key)) {
      if (instruction->operands.size() == 2)
        attrs.append(key, builder.getUnitAttr());
      else if (instruction->operands[2].kind->encoding == binary::Encoding::Integer)
        attrs.append(key, builder.getI32IntegerAttr(instruction->operand(2)));
      else
        attrs.append(key, literal(*instruction, 2));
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
    attrs.append(dialect::kAnnotationsAttr, builder.getArrayAttr(rest));
  return attrs;
}

void ModuleImporter::annotate(mlir::Operation *op, Id id, llvm::StringRef implied) {
  for (mlir::NamedAttribute attr : annotationAttrs(id, implied))
    op->setAttr(attr.getName(), attr.getValue());
}

} // namespace spvrt::importer
