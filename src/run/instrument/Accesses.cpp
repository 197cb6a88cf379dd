#include "run/instrument/Accesses.h"

#include "run/harness/Buffers.h"
#include "run/instrument/Marks.h"
#include "run/instrument/Scalars.h"
#include "support/Format.h"

#include <algorithm>

namespace spvrt::instrument {
namespace {

using Storage = spv::StorageClass;
using spv::Decoration;

/// Whether the invocation may branch, end, or run other code at this instruction.
bool endsStraightCode(const Instruction &instruction) {
  using enum spv::Op;
  constexpr std::array kOps{
      OpSelectionMerge,        OpLoopMerge,   OpFunctionCall,      OpDemoteToHelperInvocation,
      OpReportIntersectionKHR, OpTraceRayKHR, OpExecuteCallableKHR};
  return instruction.spec->role == binary::Role::Terminator ||
         std::ranges::count(kOps, instruction.opcode()) > 0;
}

class AccessGuard {
public:
  AccessGuard(const AnalyzedShader &shader, const Setting &setting, const Variant &variant,
              Report &report, Shadow &shadow, Layout &layout)
      : shader(shader), module(shader.module), setting(setting), report(report),
        editor(report.editor), shadow(shadow), layout(layout) {
    if (variant.isWatching)
      watcher.emplace(module, report);
    if (variant.marksAccesses)
      marks.emplace(module, setting, report, layout.marked);
    for (const auto &[variable, use] : shader.uses)
      if (module[variable].opcode() == Op::OpVariable)
        addVariable(variable, use);
    for (const Instruction &type : module.instructions())
      if (type.opcode() == Op::OpTypeInt || type.opcode() == Op::OpTypeFloat)
        hasStorageOnlyTypes |= !editor.canCompute(module.scalar(type.result));
    if (setting.findsRaces())
      chooseShadowed();
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body) {
        editor.cursor = editor.positionOf(instruction);
        visit(instruction);
      }
  }

private:
  void addVariable(Id variable, const Use &use) {
    PointerFacts &place = places[variable] = {.root = variable, .offset = editor.constant(0)};
    Id type = module.contents(variable);
    std::optional<uint32_t> binding = module.decoration(variable, Decoration::Binding);
    uint32_t set = module.decoration(variable, Decoration::DescriptorSet).value_or(0);
    for (uint32_t object = 0; object < setting.bindings.size(); ++object)
      if (setting.bindings[object].set == set && setting.bindings[object].binding == binding) {
        place.object = object;
        place.isDescriptorArray = module.isArray(type);
        if (use.written && module[type].opcode() == Op::OpTypeStruct)
          written.insert(object);
        else if (use.written && place.isDescriptorArray &&
                 module[module.element(type)].opcode() == Op::OpTypeStruct)
          layout.hidesSomeRaces = "races are not sought in arrays of buffers";
        else if (use.written && (shader.has(Op::OpImageRead) || use.atomic))
          layout.hidesSomeRaces = "races are not sought in images";
      }
    Storage storage = module.storage(variable);
    if (storage == Storage::Workgroup ||
        (use.written && shader.hasWorkgroups() &&
         (storage == Storage::Output || storage == Storage::TaskPayloadWorkgroupEXT)))
      layout.hidesSomeRaces = "only the simulator seeks races in the memory of a workgroup";
  }

  /// Finds the types by which each object is loaded and stored, and so the size of its records.
  void chooseShadowed() {
    // With more scalars in all accesses, the instrumented copy would take too long to compile.
    constexpr size_t kMostScalars = 128;
    std::map<uint32_t, size_t> scalars;
    for (const auto &[function, body] : shader.functions)
      for (const Instruction &instruction : body) {
        if (instruction.opcode() != Op::OpLoad && instruction.opcode() != Op::OpStore)
          continue;
        Id pointer = instruction.operand(0), root = module.rootOf(pointer);
        uint32_t object = places.contains(root) ? places[root].object : plan::kNone;
        if (isTypedAddress(pointer))
          object = setting.addressedObject();
        if (object == setting.addressedObject() && instruction.opcode() == Op::OpStore)
          written.insert(object);
        if (object == plan::kNone || module[module[pointer].type].has(Trait::Untyped))
          continue;
        Id type = module.element(module[pointer].type);
        accessTypes[{object, object == setting.addressedObject() ? 0 : root}].insert(type);
        scalars[object] += scalarsOf(module, type).size();
      }
    size_t total = 0;
    for (uint32_t object : written)
      total += scalars[object];
    tracksFirstScalarOnly = total > kMostScalars;
    for (const auto &[key, types] : accessTypes)
      for (Id type : types)
        for (const ScalarPart &part : scalarsOf(module, type))
          if (written.contains(key.first)) {
            uint32_t &bytes = layout.recordBytes.try_emplace(key.first, 4).first->second;
            bytes = std::min(bytes, part.scalar.size());
          }
  }

  bool isTypedAddress(Id pointer) const {
    Id type = module[pointer].type;
    return module.isAddress(type) && module[type].opcode() == Op::OpTypePointer;
  }

  void visit(const Instruction &instruction) {
    Op op = instruction.opcode();
    if (endsStraightCode(instruction))
      shadow.flush();
    if (instruction.has(Trait::PlainAccessChain))
      return follow(instruction);
    if (op == Op::OpCopyObject && places.contains(instruction.operand(0)))
      return void(places[instruction.result] = places[instruction.operand(0)]);
    if (op == Op::OpArrayLength || module.isRemark(instruction))
      return;
    for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
      if (instruction.operands[operand].isId())
        if (auto found = places.find(instruction.operand(operand)); found != places.end())
          use(instruction, found->first, found->second);
    if (op == Op::OpPhi || op == Op::OpSelect)
      return;

    PointerFacts place;
    if (instruction.meaning().accessesMemory())
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
        // What a store writes may be an address too.
        if (instruction.operands[operand].isId() && (op != Op::OpStore || operand == 0) &&
            module[instruction.operand(operand)].type &&
            module.isAddress(module[instruction.operand(operand)].type))
          place = confineAddress(instruction, operand);
    if (watcher && !instruction.operands.empty()) {
      size_t operand = instruction.writtenOperand().value_or(0);
      Id target = instruction.operands[operand].isId() ? instruction.operand(operand) : 0;
      watcher->visit(instruction, target && module[target].type && isTypedAddress(target) ? place
                                  : places.contains(target) ? places[target]
                                                            : PointerFacts{});
    }
    bool isPlain = op == Op::OpLoad || op == Op::OpStore;
    Id pointer = isPlain ? instruction.operand(0) : 0;
    if (isPlain && !isTypedAddress(pointer))
      place = places.contains(pointer) ? places[pointer] : PointerFacts{};
    if (isPlain && layout.recordBytes.contains(place.object))
      track(place, module.element(module[pointer].type),
            op == Op::OpStore ? instruction.operand(1) : 0);
  }

  std::string nameOf(const PointerFacts &place) const {
    if (place.object == setting.addressedObject())
      return "the memory behind an address";
    Id type = module[place.root].type;
    std::string name =
        quotedName(module, place.root,
                   module[type].opcode() == Op::OpTypePointer ? module.element(type) : type);
    return name.empty() ? "%" + std::to_string(place.root) : name.substr(1);
  }

  void use(const Instruction &user, Id pointer, const PointerFacts &place) {
    Op op = user.opcode();
    if (op != Op::OpLoad && op != Op::OpStore && layout.recordBytes.contains(place.object))
      layout.hidesSomeRaces = formatted("races of Op{} are not sought", user.spec->name);
    if (marks)
      marks->add(user, pointer, place);
    if (op == Op::OpPhi || op == Op::OpSelect) // These pass the pointer on, and access nothing.
      return;
    if (place.isBad)
      report.flag(place.isBad, Kind::OutOfBounds,
                  "an index into " + nameOf(place) + " is out of range");
    if (!place.end)
      return;
    if (watcher)
      watcher->reach(place);
    Id &needed = neededBytes[place.object];
    if (!needed)
      needed = report.merged(Op::OpAtomicUMax, slot::neededBytes(place.object));
    report.raise(needed, place.end);
  }

  /// An index of any integer type as a word. A negative or huge one stays out of every range.
  Id toWord(Id at) {
    Id type = module[at].type, uint = editor.uintType();
    if (module.scalar(type).bits == 32)
      return type == uint ? at : editor.compute(Op::OpBitcast, uint, {at});
    Id narrow = editor.compute(Op::OpSConvert, uint, {at});
    if (module.scalar(type).bits < 32)
      return narrow;
    Id fits =
        editor.test(Op::OpULessThan, at, editor.declare(Op::OpConstant, type, {UINT32_MAX, 0}));
    return editor.select(fits, narrow, editor.constant(UINT32_MAX));
  }

  /// The index, or `otherwise` if it is not below `length`; and whether it was not.
  std::pair<Id, Id> clamp(Id at, uint32_t length, uint32_t otherwise) {
    if (module[at].opcode() == Op::OpConstant && module.value(at)[0] < length)
      return {editor.constant(static_cast<uint32_t>(module.value(at)[0])), 0};
    Id wide = toWord(at),
       isBad = editor.test(Op::OpUGreaterThanEqual, wide, editor.constant(length));
    Id clamped = editor.select(isBad, editor.constant(otherwise), wide);
    if (module.decoration(at, Decoration::NonUniform))
      editor.decorate(clamped, Decoration::NonUniform);
    return {clamped, isBad};
  }

  void follow(const Instruction &chain) {
    Id base = chain.operand(0);
    if (module[module[base].type].opcode() != Op::OpTypePointer)
      return;
    PointerFacts place = places.contains(base) ? places[base] : PointerFacts{.root = base};
    auto advance = [&](Id count, uint32_t stride) {
      if (layout.recordBytes.contains(place.object) || ((watcher || marks) && place.offset))
        place.offset = editor.scale(count, stride, place.offset);
    };
    place.part.type = module.element(module[base].type);
    uint32_t memberOffset = 0;
    for (size_t operand = 1; operand < chain.operands.size(); ++operand) {
      Id type = place.part.type;
      Op op = module[type].opcode();
      if (op == Op::OpTypeStruct) {
        auto member = static_cast<uint32_t>(module.value(chain.operand(operand))[0]);
        place.part = model::childOf(module, {type}, member);
        memberOffset = place.part.offset;
        advance(editor.constant(1), memberOffset);
        place.isDescriptorArray = false;
        continue;
      }
      // Within a buffer, robust access makes any index safe, if not meaningful.
      bool isInBuffer = place.object < setting.addressedObject() && !place.isDescriptorArray;
      if ((!module.isArray(type) && op != Op::OpTypeVector && op != Op::OpTypeMatrix) ||
          (isInBuffer && !setting.findsUndefined))
        break;
      uint32_t stride = model::strideOf(module, place.part), length = module.length(type);
      if (length == 0 && place.isDescriptorArray)
        length = static_cast<uint32_t>(setting.bindings[place.object].elements.size());
      if (length != 0) {
        auto [at, isBad] = clamp(chain.operand(operand), length, 0);
        // A control shader may write only the vertex that InvocationId itself names.
        if (isBad && !(shader.model == Model::TessellationControl && operand == 1 &&
                       module[chain.type].operand(0) == word(Storage::Output)))
          editor.cursor->operands[operand] = at;
        if (isBad)
          place.isBad = place.isBad ? editor.test(Op::OpLogicalOr, place.isBad, isBad) : isBad;
        if (place.isDescriptorArray)
          place.element = at;
        advance(at, stride);
      } else if (place.object != plan::kNone && stride != 0) {
        // Robust access makes the access itself safe.
        uint32_t most = (1U << 30) / stride;
        Id at = clamp(chain.operand(operand), most, most).first;
        place.end = editor.scale(at, stride, editor.constant(memberOffset + stride));
        advance(at, stride);
      }
      place.part = model::childOf(module, place.part, 0);
    }
    places[chain.result] = place;
  }

  /// The alignment that an access promises for its addresses. An atomic's is that of its scalar.
  uint32_t alignmentOf(const Instruction &access) const {
    if (access.has(Trait::Atomic)) {
      Id type = access.type ? access.type : module[access.operand(access.operands.size() - 1)].type;
      return std::max<uint32_t>(model::extentOf(module, {type}), 1);
    }
    for (size_t operand = 0; operand + 1 < access.operands.size(); ++operand)
      if (access.operands[operand].kind->name == "MemoryAccess" &&
          (access.operand(operand) & word(spv::MemoryAccessMask::Aligned)))
        return access.operand(operand + 1);
    return 1;
  }

  /// Sends an access that is misaligned, or outside the memory behind addresses, to its start.
  PointerFacts confineAddress(const Instruction &access, size_t operand) {
    Id pointer = access.operand(operand);
    layout.followsAddresses = true;
    editor.extension("SPV_KHR_physical_storage_buffer"); // For casts to two words.
    Id uint = editor.uintType(), pair = editor.type(plan::kUint32, 2);
    // spirv-val lets no pointer to narrow numbers be cast unless the shader can compute with them.
    if (hasStorageOnlyTypes)
      editor.capability(spv::Capability::Int64);
    Id wide = hasStorageOnlyTypes ? editor.uintType(64) : 0;
    Id address =
        editor.compute(Op::OpBitcast, pair,
                       {wide ? editor.compute(Op::OpConvertPtrToU, wide, {pointer}) : pointer});
    Id low = editor.apply(Op::OpCompositeExtract, address, 0);
    Id high = editor.apply(Op::OpCompositeExtract, address, 1);
    Id startLow = report.readFixed(slot::kLowAddress),
       startHigh = report.readFixed(slot::kLowAddress + 1);
    Id offset = editor.apply(Op::OpISub, low, startLow);
    Id carry = editor.select(editor.test(Op::OpULessThan, low, startLow), editor.constant(1),
                             editor.constant(0));
    Id size = editor.apply(Op::OpISub, report.readFixed(slot::kHighAddress), startLow);
    Id isBad = editor.test(Op::OpLogicalOr, editor.test(Op::OpUGreaterThanEqual, offset, size),
                           editor.test(Op::OpINotEqual, high, editor.add(startHigh, carry)));
    report.flag(isBad, Kind::OutOfBounds, "an address points into no buffer");
    Id stray = editor.apply(Op::OpBitwiseAnd, low, editor.constant(alignmentOf(access) - 1));
    Id isMisaligned =
        editor.test(Op::OpLogicalAnd, editor.test(Op::OpINotEqual, stray, editor.constant(0)),
                    editor.compute(Op::OpLogicalNot, editor.boolType(), {isBad}));
    report.flag(isMisaligned, Kind::OutOfBounds,
                "an address is not aligned as its access declares");
    isBad = editor.test(Op::OpLogicalOr, isBad, isMisaligned);
    Id confined = editor.compute(Op::OpCompositeConstruct, pair,
                                 {editor.select(isBad, startLow, low),
                                  editor.compute(Op::OpSelect, uint, {isBad, startHigh, high})});
    editor.cursor->operands[operand] =

        wide ? editor.compute(Op::OpConvertUToPtr, module[pointer].type,
                              {editor.compute(Op::OpBitcast, wide, {confined})})
             : editor.compute(Op::OpBitcast, module[pointer].type, {confined});
    return {.object = setting.addressedObject(), .offset = offset};
  }

  /// `stored` is 0 for a load.
  void track(const PointerFacts &place, Id type, Id stored) {
    layout.readsShadowed |= stored == 0;
    Id first = shadow.firstRecord(place.object);
    uint32_t unit = layout.recordBytes[place.object];
    first = editor.add(first, editor.apply(Op::OpUDiv, place.offset, editor.constant(unit)));
    std::vector<ScalarPart> parts = scalarsOf(module, type);
    // Where all accesses have one type, they overlap only if they start alike.
    bool isUniform = accessTypes[{place.object, place.root}].size() == 1;
    if (!isUniform && tracksFirstScalarOnly && !parts.empty())
      parts.resize(1);
    size_t count =
        isUniform || place.part.isRowMajor ? std::min<size_t>(parts.size(), 1) : parts.size();
    for (size_t part = 0; part < count; ++part) {
      Id record = editor.add(first, editor.constant(parts[part].offset / unit));
      auto covered = std::span(parts).subspan(part, count == 1 ? parts.size() : 1);
      shadow.track(record, stored ? hashOf(editor, stored, covered) : 0, nameOf(place));
    }
  }

  const AnalyzedShader &shader;
  const Module &module;
  const Setting &setting;
  Report &report;
  EntryBuilder &editor;
  Shadow &shadow;
  Layout &layout;
  std::optional<Watcher> watcher;
  std::optional<Marks> marks;
  std::map<Id, PointerFacts> places;
  /// The private word of each object with a runtime array.
  std::map<uint32_t, Id> neededBytes;
  std::set<uint32_t> written;
  bool tracksFirstScalarOnly = false, hasStorageOnlyTypes = false;
  /// By object and variable.
  std::map<std::pair<uint32_t, Id>, std::set<Id>> accessTypes;
};

} // namespace

void guardAccesses(const AnalyzedShader &shader, const Setting &setting, const Variant &variant,
                   Report &report, Shadow &shadow, Layout &layout) {
  AccessGuard guard(shader, setting, variant, report, shadow, layout);
}

} // namespace spvrt::instrument
