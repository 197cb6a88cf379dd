#include "spvrt/Mlir.h"

#include "ir/serialize/ModuleExporter.h"

namespace spvrt {
namespace exporter {

using enum spv::Op;

void ModuleExporter::fail(const llvm::Twine &message) const {
  throw dialect::Failure{dialect::errorAt(current, message)};
}

ModuleExporter::Nesting::Nesting(ModuleExporter &exporter) : depth(exporter.depth) {
  constexpr unsigned kLimit = 1024;
  if (depth == kLimit)
    exporter.fail("needs declarations that nest more than " + llvm::Twine(kLimit) + " deep");
  ++depth;
}

Id ModuleExporter::freshId() {
  if (bound == binary::kMaxIdBound)
    fail("needs more ids than SPIR-V's limit of " + llvm::Twine(binary::kMaxIdBound));
  return bound++;
}

void ModuleExporter::emit(Section section, spv::Op opcode, llvm::ArrayRef<uint32_t> operands) {
  if (operands.size() > binary::kMaxOperandWords)
    fail("needs an instruction of more than 65,535 words");
  if ((wordCount += operands.size() + 1) > binary::kMaxModuleWords)
    fail("needs more than the limit of " + llvm::Twine(binary::kMaxModuleWords) + " words");
  auto &words = sections[static_cast<size_t>(section)];
  size_t start = words.size();
  words.resize_for_overwrite(start + 1 + operands.size());
  uint32_t *out = words.data() + start;
  *out = (operands.size() + 1) << spv::WordCountShift | word(opcode);
  llvm::copy(operands, out + 1);
  if (origins)
    sectionOrigins[static_cast<size_t>(section)].push_back(current);
}

/// A location is a line of the program only if the module has an OpString for its file. Any other
/// is a place in MLIR text.
std::array<uint32_t, 3> ModuleExporter::lineOf(mlir::Location location) {
  if (mlir::isa<mlir::UnknownLoc>(location))
    return {};
  if (auto named = mlir::dyn_cast<mlir::NameLoc>(location);
      named && !mlir::isa<mlir::NameLoc>(named.getChildLoc()))
    return lineOf(named.getChildLoc());
  if (auto file = mlir::dyn_cast<mlir::FileLineColLoc>(location)) {
    if (mlir::StringAttr symbol = strings.lookup(file.getFilename()))
      return {symbols[symbol].id, file.getLine(), file.getColumn()};
    return {};
  }

  auto chosen = location->findInstanceOf<mlir::FusedLocWith<mlir::FlatSymbolRefAttr>>();
  mlir::FileLineColLoc file;
  (chosen ? mlir::Location(chosen) : location)->walk([&](mlir::Location part) {
    auto candidate = mlir::dyn_cast<mlir::FileLineColLoc>(part);
    if (!candidate || !(chosen || strings.contains(candidate.getFilename())))
      return mlir::WalkResult::advance();
    file = candidate;
    return mlir::WalkResult::interrupt();
  });
  if (!file)
    return {};
  return chosen ? std::array{reference(chosen.getMetadata()), file.getLine(), file.getColumn()}
                : lineOf(file);
}

void ModuleExporter::setLine(Section section, mlir::Location location) {
  if (strings.empty())
    return;
  std::array<uint32_t, 3> line = lineOf(location);
  if (line == std::exchange(lines[static_cast<size_t>(section)], line))
    return;
  if (line[0] != 0)
    emit(section, OpLine, line);
  else
    emit(section, OpNoLine, {});
}

void ModuleExporter::exportHeader() {
  if (mlir::Attribute format = module->getAttr(dialect::kFormatAttr)) {
    isImported = true;
    auto number = mlir::dyn_cast<mlir::IntegerAttr>(format);
    if (!number || number.getValue().getLimitedValue() > dialect::kFormatVersion)
      fail("was imported by a newer release: this one reads '" + dialect::kFormatAttr + "' up to " +
           llvm::Twine(dialect::kFormatVersion));
  }
  spirv::VerCapExtAttr triple = module.getVceTripleAttr();
  if (!triple)
    fail("needs 'requires #spirv.vce<...>'; mlir-opt's --spirv-update-vce can deduce it");
  version = 0x10000 | word(triple.getVersion()) << 8;
  for (spirv::Capability capability : triple.getCapabilities())
    emit(Section::Capabilities, OpCapability, word(capability));
  for (spirv::Extension extension : triple.getExtensions()) {
    Operands name;
    appendString(name, spirv::stringifyExtension(extension));
    emit(Section::Extensions, OpExtension, name);
  }
  emit(Section::MemoryModel, OpMemoryModel,
       {word(module.getAddressingModel()), word(module.getMemoryModel())});
}

Words ModuleExporter::run() {
  exportHeader();
  for (mlir::Operation &op : *module.getBody())
    index(current = &op);
  // Stand-ins must be defined before a function's types are, wherever a pass has put it.
  for (mlir::Operation &op : *module.getBody()) {
    current = &op;
    if (mlir::isa<spirv::FuncOp>(op))
      pastFunction = true;
    else if (!staysAfterFunctions(&op))
      exportGlobal(&op);
  }
  pastFunction = false;
  for (mlir::Operation &op : *module.getBody()) {
    current = &op;
    if (auto function = mlir::dyn_cast<spirv::FuncOp>(op)) {
      pastFunction = true;
      exportFunction(function);
    } else if (staysAfterFunctions(&op)) {
      exportGlobal(&op);
    }
  }
  exportGroupUses();
  if (!isImported)
    markAddressedBlocks();
  for (const auto &[tag, label] : taggedLabels)
    if (current = label.user; !label.isPlaced)
      fail("names a block by a tag that no 'spirv.x.label' has");
  return assemble();
}

Words ModuleExporter::assemble() {
  // Each section was written as if no line were in force at its start.
  for (Section section : {Section::Declarations, Section::Prototypes})
    setLine(section, nowhere);

  Words words{spv::MagicNumber, version, /*generator=*/0, bound, 0};
  words.reserve(wordCount);
  for (const auto &section : sections)
    llvm::append_range(words, section);
  if (origins)
    for (const auto &section : sectionOrigins)
      llvm::append_range(*origins, section);
  return words;
}

} // namespace exporter

Result<Words> serialize(mlir::spirv::ModuleOp module, std::vector<mlir::Operation *> *origins) {
  try {
    exporter::ModuleExporter exporter(module);
    exporter.origins = origins;
    return exporter.run();
  } catch (dialect::Failure &failure) {
    return std::move(failure.error);
  }
}

} // namespace spvrt
