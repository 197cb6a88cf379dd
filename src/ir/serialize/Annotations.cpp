// Debug names and decorations, from our attributes and from upstream's.

#include "ir/serialize/ModuleExporter.h"

namespace spvrt::exporter {

using enum spv::Op;

void ModuleExporter::annotate(Id target, mlir::DictionaryAttr attrs, llvm::StringRef implied) {
  if (attrs && attrs.empty())
    attrs = nullptr;
  auto find = [&](llvm::StringRef name) { return attrs ? attrs.get(name) : nullptr; };
  auto emitText = [&](spv::Op opcode, Operands operands, llvm::StringRef text) {
    appendString(operands, text);
    emit(Section::Names, opcode, operands);
  };
  auto emitName = [&](spv::Op opcode, Operands operands, mlir::Attribute name) {
    if (!mlir::isa<mlir::StringAttr>(name))
      fail("has a name that is not a string");
    emitText(opcode, std::move(operands), mlir::cast<mlir::StringAttr>(name));
  };
  auto listIn = [&](mlir::NamedAttribute attr) {
    auto list = mlir::dyn_cast<mlir::ArrayAttr>(attr.getValue());
    if (!list)
      fail("needs a list as its '" + attr.getName().getValue() + "'");
    return list;
  };

  if (mlir::Attribute name = find(dialect::kNameAttr))
    emitName(OpName, {target}, name);
  else if (!implied.empty() && !implied.starts_with(dialect::kGeneratedPrefix) &&
           !find(dialect::kUnnamedAttr))
    emitText(OpName, {target}, implied);
  if (!attrs)
    return;

  for (mlir::NamedAttribute attr : attrs) {
    llvm::StringRef key = attr.getName();
    if (key == dialect::kNameAttr)
      continue;
    if (key == dialect::kMemberNamesAttr) {
      for (auto [member, name] : llvm::enumerate(listIn(attr)))
        emitName(OpMemberName, {target, word(member)}, name);
    } else if (key == dialect::kAnnotationsAttr) {
      for (mlir::Attribute entry : listIn(attr))
        exportAnnotation(target, entry);
    } else if (mlir::isa<spirv::DecorationAttr, spirv::LinkageAttributesAttr>(attr.getValue()) &&
               find(dialect::kAnnotationsAttr)) {
      // It is only there for upstream's verifier.
    } else if (auto parameter = mlir::dyn_cast<spirv::DecorationAttr>(attr.getValue())) {
      decorate(target, std::nullopt, word(parameter.getValue()), {});
    } else if (std::optional<uint32_t> decoration = dialect::decorationOfAttribute(key)) {
      if (decorated.insert({target, *decoration}).second)
        decorate(target, std::nullopt, *decoration, attr.getValue());
    } else if (!key.contains('.') && !isOwnAttribute(key)) {
      fail("has the attribute '" + key + "', which is not a decoration");
    }
  }
}

void ModuleExporter::decorateVariable(Id target, spirv::GlobalVariableOp variable) {
  using enum spv::Decoration;
  const auto &own = variable.getProperties();
  std::pair<spv::Decoration, mlir::Attribute> all[] = {
      {Binding, own.binding},
      {BuiltIn, own.built_in},
      {DescriptorSet, own.descriptor_set},
      {LinkageAttributes,
       variable->getDiscardableAttr(dialect::kAnnotationsAttr) ? nullptr : own.linkage_attributes},
      {Location, own.location}};
  for (auto [decoration, value] : all)
    if (value && decorated.insert({target, word(decoration)}).second)
      decorate(target, std::nullopt, word(decoration), value);
}

void ModuleExporter::decorate(Id target, std::optional<uint32_t> member, uint32_t decoration,
                              mlir::Attribute value) {
  // Upstream lists the cache controls of all levels in one attribute.
  if (auto levels = mlir::dyn_cast_or_null<mlir::ArrayAttr>(value);
      levels && !levels.empty() &&
      llvm::all_of(
          levels,
          llvm::IsaPred<spirv::CacheControlLoadINTELAttr, spirv::CacheControlStoreINTELAttr>)) {
    for (mlir::Attribute level : levels)
      decorate(target, member, decoration, level);
    return;
  }

  mlir::Builder builder(module.getContext());
  auto number = [&](auto each) { return builder.getI32IntegerAttr(word(each)); };
  llvm::SmallVector<mlir::Attribute> args;
  if (auto linkage = mlir::dyn_cast_or_null<spirv::LinkageAttributesAttr>(value))
    args = {linkage.getLinkageName(), number(linkage.getLinkageType().getValue())};
  else if (auto rounding = mlir::dyn_cast_or_null<spirv::FPRoundingModeAttr>(value))
    args = {number(rounding.getValue())};
  else if (auto fastMath = mlir::dyn_cast_or_null<spirv::FPFastMathModeAttr>(value))
    args = {number(fastMath.getValue())};
  else if (auto load = mlir::dyn_cast_or_null<spirv::CacheControlLoadINTELAttr>(value))
    args = {number(load.getCacheLevel()), number(load.getLoadCacheControl())};
  else if (auto store = mlir::dyn_cast_or_null<spirv::CacheControlStoreINTELAttr>(value))
    args = {number(store.getCacheLevel()), number(store.getStoreCacheControl())};
  else if (value && !mlir::isa<mlir::UnitAttr>(value))
    args = {value};

  static const binary::OperandKind &kind = binary::operandKind("Decoration");
  const binary::Enumerant *known = kind.find(decoration);
  if (!known)
    fail("has the decoration " + llvm::Twine(decoration) + ", which the grammar lacks");
  Operands operands{target};
  if (member)
    operands.push_back(*member);
  operands.push_back(decoration);
  appendOperands(operands, known->parameters, args);
  emit(Section::Decorations, member ? OpMemberDecorate : OpDecorate, operands);
}

void ModuleExporter::exportAnnotation(Id target, mlir::Attribute entry) {
  auto list = mlir::dyn_cast<mlir::ArrayAttr>(entry);
  auto name = list && !list.empty() ? mlir::dyn_cast<mlir::StringAttr>(list[0]) : nullptr;
  const binary::InstructionSpec *spec =
      name ? binary::coreSet().find(word(opcodeNamed(*this, name))) : nullptr;
  Section section = spec ? dialect::sectionOf(*spec) : Section::Declarations;
  if (!llvm::is_contained({Section::Names, Section::Decorations, Section::Groups}, section) ||
      spec->hasResult)
    fail("has an entry in '" + dialect::kAnnotationsAttr + "' that is no name or decoration");

  auto opcode = static_cast<spv::Op>(spec->opcode);
  llvm::ArrayRef<mlir::Attribute> args = list.getValue().drop_front();
  Operands operands{target};
  if (section != Section::Groups) {
    appendOperands(operands, spec->operands.subspan(1), args);
    return emit(section, opcode, operands);
  }

  if (args.size() != (opcode == OpGroupDecorate ? 3 : 4) ||
      !llvm::all_of(args.drop_front(), llvm::IsaPred<mlir::IntegerAttr>))
    fail("needs a group and its place in the group's use after '" + name.getValue() + "'");
  auto number = [&](size_t i) {
    return mlir::cast<mlir::IntegerAttr>(args[i]).getValue().getLimitedValue();
  };
  if (opcode == OpGroupMemberDecorate)
    operands.push_back(number(3));
  groupUses[{number(1), reference(args[0]), opcode}].emplace(number(2), operands);
}

void ModuleExporter::exportGroupUses() {
  for (const auto &[key, targets] : groupUses) {
    Operands operands{std::get<1>(key)};
    for (const Operands &target : llvm::make_second_range(targets))
      operands.append(target);
    emit(Section::Groups, std::get<2>(key), operands);
  }
}

/// Whether a name belongs to the op that is being exported or to a declaration.
bool ModuleExporter::isOwnAttribute(llvm::StringRef name) const {
  // Upstream's conversions leave those of a kernel on its function.
  return mlir::isa<spirv::FuncOp>(current) ||
         llvm::is_contained<llvm::StringRef>({dialect::kArgsAttr, dialect::kTypeAttr,
                                              dialect::kSubjectAttr, "sym_name", "sym_visibility"},
                                             name) ||
         llvm::is_contained(current->getName().getAttributeNames(), name);
}

} // namespace spvrt::exporter
