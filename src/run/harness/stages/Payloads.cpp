#include "run/harness/stages/Payloads.h"

#include "run/harness/Varyings.h"
#include "support/Format.h"

namespace spvrt::harness {
namespace {

Scalar scalarOf(const Module &module, Id type) {
  if (module[type].opcode() == Op::OpTypeFloat && !module.scalar(type).isFloat())
    throw Unsupported("a payload holds floats with an encoding of their own");
  return module.isAddress(type) ? Scalar{.bits = 64} : module.scalar(type);
}

uint32_t wordsOf(const Module &module, Id type) {
  constexpr uint64_t kMostWords = 1 << 16;
  if (Scalar scalar = scalarOf(module, type); scalar.bits)
    return scalar.bits == 64 ? 2 : 1;
  uint64_t words = 0;
  if (module[type].opcode() != Op::OpTypeStruct)
    words = uint64_t{module.length(type)} * wordsOf(module, module.element(type));
  else
    for (size_t member = 0; member < module[type].operands.size(); ++member)
      words += wordsOf(module, module[type].operand(member));
  if (words > kMostWords)
    throw Unsupported(formatted("a payload has more than {} scalars", kMostWords));
  return static_cast<uint32_t>(words);
}

plan::Field layOut(const Module &module, Id type, std::string name, uint32_t offset) {
  Scalar scalar = scalarOf(module, type);
  plan::Field field{.name = std::move(name),
                    .offset = offset,
                    .scalar = scalar.isFloat() && scalar.bits == 16 ? plan::kFloat32 : scalar};
  const Instruction &definition = module[type];
  if (definition.opcode() == Op::OpTypeStruct) {
    for (uint32_t member = 0, at = 0; member < definition.operands.size(); ++member) {
      std::string own = module.name(type, member);
      field.members.push_back(layOut(module, definition.operand(member),
                                     own.empty() ? formatted("_m{}", member) : own, at));
      at += 4 * wordsOf(module, definition.operand(member));
    }
  } else if (!scalar.bits) {
    uint32_t stride = 4 * wordsOf(module, module.element(type)), length = module.length(type);
    if (definition.opcode() == Op::OpTypeVector && length <= 4) {
      for (uint32_t part = 0; part < length; ++part)
        field.members.push_back(
            layOut(module, module.element(type), {"xyzw"[part]}, part * stride));
    } else {
      field.count = length;
      field.stride = stride;
      field.members.push_back(layOut(module, module.element(type), "", 0));
    }
  }
  return field;
}

std::string signatureOf(const Module &module, Id type) {
  const Instruction &definition = module[type];
  if (Scalar scalar = scalarOf(module, type); scalar.bits)
    return formatted("{}{}", definition.spec->name, scalar.bits);
  if (definition.opcode() != Op::OpTypeStruct)
    return formatted("{}{}({})", definition.spec->name, module.length(type),
                     signatureOf(module, module.element(type)));
  std::string text = "{";
  for (size_t member = 0; member < definition.operands.size(); ++member)
    text += signatureOf(module, definition.operand(member));
  return text + "}";
}

} // namespace

Payload Payload::find(std::span<const AnalyzedShader *const> versions, spv::StorageClass storage) {
  for (const AnalyzedShader *version : versions)
    if (Id variable = version->variableIn(storage))
      return {&version->module, variable};
  return {};
}

std::string Payload::name() const {
  std::string own = module->name(variable).empty() ? module->name(type()) : module->name(variable);
  return own.empty() ? "payload" : own;
}

std::string Payload::signature() const { return signatureOf(*module, type()); }
plan::Field Payload::layout(uint32_t offset) const {
  return layOut(*module, type(), name(), offset);
}
uint32_t Payload::words() const { return variable ? wordsOf(*module, type()) : 0; }

void PayloadCopier::walk(Id type, Words chain, Id word,
                         const std::function<void(const Part &)> &visit) {
  const Module &module = *payload.module;
  if (Scalar scalar = scalarOf(module, type); scalar.bits) {
    Id own = editor.mirror(module, type);
    if (editor.definition(own).opcode == Op::OpTypePointer)
      editor.extension("SPV_KHR_physical_storage_buffer"); // For casts to and from two words.
    return visit({editor.compute(Op::OpAccessChain, editor.pointerType(storage, own), chain), own,
                  word, scalar});
  }
  chain.push_back(0);
  bool isStruct = module[type].opcode() == Op::OpTypeStruct;
  uint32_t count = isStruct ? module[type].operands.size() : module.length(type);
  if (module.isArray(type))
    return editor.forRange(editor.constant(0), count, 1, [&](Id at) {
      chain.back() = at;
      walk(module.element(type), chain,
           editor.scale(at, wordsOf(module, module.element(type)), word), visit);
    });
  for (uint32_t part = 0, offset = 0; part < count; ++part) {
    Id partType = module.part(type, part);
    chain.back() = editor.constant(part);
    walk(partType, chain, editor.add(word, editor.constant(offset)), visit);
    offset += wordsOf(module, partType);
  }
}

Id PayloadCopier::valueOf(const Part &part, Id low, Id high) {
  Op op = editor.definition(part.type).opcode;
  if (op == Op::OpTypeBool) // The lowest bit is as often clear as set, in every fill.
    return editor.test(Op::OpINotEqual, editor.apply(Op::OpBitwiseAnd, low, editor.constant(1)),
                       editor.constant(0));
  if (op != Op::OpTypePointer)
    return editor.fromWords(part.scalar, low, high);
  return editor.compute(
      Op::OpBitcast, part.type,
      {editor.compute(Op::OpCompositeConstruct, editor.type(plan::kUint32, 2), {low, high})});
}

void PayloadCopier::readFrom(Id buffer, Id firstWord, bool skipsSentinels) {
  walk(payload.type(), {variable}, firstWord, [&](const Part &part) {
    Id low = editor.loadWord(buffer, part.word);
    Id value =
        valueOf(part, low, part.scalar.bits == 64 ? editor.loadWord(buffer, part.word, 1) : 0);
    if (skipsSentinels)
      value = editor.compute(Op::OpSelect, part.type,
                             {editor.test(Op::OpIEqual, low, editor.constant(kSentinel)),
                              editor.compute(Op::OpLoad, part.type, {part.pointer}), value});
    editor.emit(Op::OpStore, {part.pointer, value});
  });
}

void PayloadCopier::forEachWord(Id firstWord, const std::function<void(Id, Id, bool)> &take) {
  walk(payload.type(), {variable}, firstWord, [&](const Part &part) {
    Id value = editor.compute(Op::OpLoad, part.type, {part.pointer});
    if (editor.definition(part.type).opcode == Op::OpTypeBool)
      value = editor.select(value, editor.constant(1), editor.constant(0));
    auto [low, high] = editor.toWords(part.scalar, value);
    take(part.word, low, part.scalar.isFloat() && !high);
    if (high)
      take(editor.add(part.word, editor.constant(1)), high, false);
  });
}

void PayloadCopier::writeTo(Id buffer, Id firstWord) {
  forEachWord(firstWord,
              [&](Id word, Id value, bool) { editor.storeWord(buffer, word, 0, value); });
}

void PayloadCopier::setToSentinel() {
  Id sentinel = editor.constant(kSentinel);
  walk(payload.type(), {variable}, editor.constant(0), [&](const Part &part) {
    editor.emit(Op::OpStore, {part.pointer, valueOf(part, sentinel, sentinel)});
  });
}

plan::Field wordStruct(std::string name,
                       std::initializer_list<std::tuple<const char *, Scalar, uint32_t>> members) {
  plan::Field whole{.name = std::move(name)};
  uint32_t offset = 0;
  for (auto [own, scalar, count] : members) {
    for (uint32_t part = 0; part < count; ++part, offset += 4)
      whole.members.push_back(
          {count == 1 ? own : formatted("{}.{}", own, "xyzw"[part]), offset, scalar});
  }
  return whole;
}

} // namespace spvrt::harness
