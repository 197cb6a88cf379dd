#include "run/harness/Buffers.h"

#include "run/harness/Reachable.h"
#include "run/plan/Npy.h"
#include "support/Format.h"
#include "support/StatedPacking.h"

#include <algorithm>

namespace spvrt::harness {
namespace {

using spv::Decoration;

/// For a matrix behind an address, which no member may give one.
constexpr uint32_t kUsualMatrixStride = 16;

bool endsInRuntimeArray(const Module &module, Id type) {
  const Instruction &block = module[type];
  return block.opcode() == Op::OpTypeStruct && !block.operands.empty() &&
         module[block.operand(block.operands.size() - 1)].opcode() == Op::OpTypeRuntimeArray;
}

/// Gives the runtime array that ends a block its length, and returns the size of the block.
uint64_t sizeRuntimeArray(plan::Field &block, uint64_t invocations) {
  constexpr uint64_t comfortableSize = 128 << 10;
  plan::Field &array = lastMember(block);
  uint64_t stride = std::max(array.stride, 1U);
  uint64_t generous = std::min(std::max<uint64_t>(invocations * 4, 256), comfortableSize / stride);
  array.count = static_cast<uint32_t>(std::min<uint64_t>(
      std::max({generous, std::min(invocations, (16 << 20) / stride), uint64_t{1}}), UINT32_MAX));
  return array.offset + array.count * stride;
}

bool hasAddress(const plan::Field &field) {
  return field.target != plan::kNone || std::ranges::any_of(field.members, hasAddress);
}

bool promisesNoOverlap(const Module &module, Id pointee) {
  return module.decoration(pointee, Decoration::Restrict, 0) ||
         std::ranges::any_of(module.globals(), [](const Instruction &each) {
           return each.opcode() == Op::OpDecorate &&
                  each.operand(1) == word(Decoration::RestrictPointer);
         });
}

bool isWriteOnly(const Module &module, Id variable, Id type) {
  if (module.decoration(variable, Decoration::NonReadable))
    return true;
  for (uint32_t member = 0; member < module[type].operands.size(); ++member)
    if (!module.decoration(type, Decoration::NonReadable, member))
      return false;
  return true;
}

bool isNamedIn(const Module &module, const std::set<Id> &blocks, Id variable) {
  return std::ranges::any_of(blocks, [&](Id label) {
    return std::ranges::any_of(blockAt(module, label), [&](const Instruction &instruction) {
      return instruction.opcode() != Op::OpArrayLength && !module.isRemark(instruction) &&
             std::ranges::any_of(instruction.operands, [&](const binary::Operand &operand) {
               return operand.isId() && instruction.words[operand.offset] == variable;
             });
    });
  });
}

Result<plan::Converted> convertGiven(std::string_view file, plan::Field layout, bool isUnbounded) {
  if (!plan::isNpy(file))
    return plan::Converted{plan::toBytes(file)};
  if (isUnbounded)
    lastMember(layout).count = 1;
  return plan::fromNpy(file, std::move(layout), isUnbounded);
}

bool isPacked(const Buffers::Request &request) {
  std::string statement = encodePacking(request.key, request.shader->name);
  return std::ranges::any_of(request.shader->module.instructions(), [&](const Instruction &each) {
    return each.opcode() == Op::OpSourceExtension && each.string(0) == statement;
  });
}

Result<plan::Bytes> readGiven(std::string_view file, const Buffers::Request &request,
                              plan::Field layout, bool isUnbounded) {
  constexpr uint64_t kMostPushed = 256; // No device of Vulkan 1.4 has fewer, and few have more.
  Result<plan::Converted> converted = convertGiven(file, std::move(layout), isUnbounded);
  if (isPacked(request) && !(converted && converted->keepsTypes))
    return Error{ErrorKind::Usage,
                 formatted("{} has several elements in each word, so give it whole words as raw "
                           "bytes, or as an array of uint8 or uint32",
                           request.name)};
  if (!converted)
    return Error{ErrorKind::Usage,
                 formatted("the array given for {} {}", request.name, converted.error().message)};
  plan::Bytes &bytes = converted->bytes;
  bool isPushed = request.key == "push";
  if (bytes.size() < std::max<uint64_t>(request.leastSize, 1) ||
      (isPushed && bytes.size() > std::max(request.leastSize, kMostPushed)))
    return Error{ErrorKind::Usage,
                 formatted("the contents given for {} have {} bytes, but it needs {}", request.name,
                           bytes.size(), request.leastSize)};
  if (isPushed)
    bytes.resize(std::max<uint64_t>(request.leastSize, 1));
  return std::move(bytes);
}

} // namespace

std::string quotedName(const Module &module, Id variable, Id type) {
  std::string name = module.name(variable).empty() ? module.name(type) : module.name(variable);
  return name.empty() ? "" : " '" + name + "'";
}

plan::Field Buffers::address(const AnalyzedShader &shader, Id pointerType, bool linking) {
  plan::Field field{.scalar = {Scalar::Kind::Address, 64}};
  if (!linking)
    return field;
  const Module &module = shader.module;
  // What an untyped pointer leads to is unknown, and is laid out as more such pointers.
  Id type =
      module[pointerType].opcode() == Op::OpTypePointer ? module.element(pointerType) : pointerType;
  std::vector<uint32_t> &objects = pointees[{&shader, type}];
  bool unbounded = endsInRuntimeArray(module, type);
  // An object holds many items of a fixed size, but only one array. So the addresses of arrays that
  // the host passes get an object each.
  constexpr size_t kMostObjects = 8;
  bool isOwn = unbounded && depth == 0 && objects.size() < kMostObjects;
  if (objects.empty() || isOwn) {
    // It is registered before its layout is made, which may lead back to it.
    uint32_t made = draft.add({.name = "the memory behind pointers to" +
                                       (module.name(type).empty() ? " %" + std::to_string(type)
                                                                  : quotedName(module, type, type)),
                               .addressable = true,
                               .observed = true,
                               .label = "memory"},
                              0xADD0000 + pointees.size() + (objects.size() << 8), Draft::random);
    if (!objects.empty())
      draft.plan.resources[made].name += formatted(", number {}", objects.size() + 1);
    objects.push_back(made);
    ++depth;
    plan::Field item = layOut(shader, {type}, true);
    --depth;
    uint64_t size = unbounded ? sizeRuntimeArray(item, invocations) : extentOf(item);
    uint64_t stride = (size + 15) / 16 * 16;
    if (auto declared = module.decoration(pointerType, Decoration::ArrayStride); declared >= size)
      stride = *declared;
    stride = std::max<uint64_t>(stride, 1);
    uint64_t count = std::clamp<uint64_t>((256 << 10) / stride, 1, 2 * invocations + 128);
    plan::Resource &resource = draft.plan.resources[made];
    Draft::resize(resource, (unbounded ? 1 : count) * stride);
    resource.layout = {.count = static_cast<uint32_t>(unbounded ? 1 : count),
                       .stride = static_cast<uint32_t>(stride),
                       .members = {std::move(item)}};
  }
  field.target = isOwn ? objects.back() : objects.front();
  if (!promisesNoOverlap(module, type))
    field.alias = objects.front();
  return field;
}

plan::Field Buffers::layOut(const AnalyzedShader &shader, model::Part part, bool linking) {
  const Module &module = shader.module;
  Id type = part.type;
  Op op = module[type].opcode();
  plan::Field field{.scalar = module.scalar(type)};
  if (module.isAddress(type))
    return address(shader, type, linking);
  bool isWordPair = op == Op::OpTypeVector && module.length(type) == 2 &&
                    module.scalar(module.element(type)) == plan::kUint32;
  if (shader.convertedAddress && (isWordPair || field.scalar == Scalar{Scalar::Kind::Unsigned, 64}))
    return address(shader, shader.convertedAddress, linking);
  if (field.scalar.bits)
    return field;

  part.offset = 0;
  if (part.matrixStride == 0)
    part.matrixStride = kUsualMatrixStride;
  switch (op) {
  case Op::OpTypeVector:
  case Op::OpTypeMatrix:
    for (uint32_t at = 0, length = module.length(type); at < length; ++at) {
      model::Part child = model::childOf(module, part, at);
      bool isVector = op == Op::OpTypeVector;
      plan::Field &own =
          field.members.emplace_back(isVector ? plan::Field{.scalar = module.scalar(child.type)}
                                              : layOut(shader, child, linking));
      own.name = isVector && length <= 4 ? std::string(1, "xyzw"[at]) : formatted("[{}]", at);
      own.offset = child.offset;
    }
    return field;
  case Op::OpTypeStruct:
    for (uint32_t member = 0; member < module[type].operands.size(); ++member) {
      model::Part child = model::childOf(module, part, member);
      if (!module.decoration(type, Decoration::Offset, member))
        child.offset = extentOf(field);
      bool isNumber = shader.factors.contains({type, member}) && module.scalar(child.type).bits;
      plan::Field &own =
          field.members.emplace_back(isNumber ? plan::Field{.scalar = module.scalar(child.type)}
                                              : layOut(shader, child, linking));
      own.offset = child.offset;
      own.name = module.name(type, member);
      if (own.name.empty())
        own.name = "_m" + std::to_string(member);
    }
    return field;
  default:
    field.count = std::max(module.length(type), 1U);
    field.members.push_back(layOut(shader, model::childOf(module, part, 0), linking));
    field.stride = model::strideOf(module, part);
    if (field.stride == 0)
      field.stride = extentOf(field.members[0]);
    return field;
  }
}

uint64_t Buffers::leastSize(const AnalyzedShader &shader, Id type) {
  return extentOf(layOut(shader, {type}, false));
}

Buffers::View Buffers::chooseView(std::span<const View> views, const std::string &key) {
  const AnalyzedShader &shader = *views.front().shader;
  const Module &module = shader.module;
  std::vector<View> own, reached;
  std::ranges::copy_if(views, std::back_inserter(own),
                       [&](const View &view) { return view.shader == &shader; });
  if (own.size() == 1)
    return own.front();
  std::set<Id> blocks = findReachable(shader, Folding::Specialized);
  std::ranges::copy_if(own, std::back_inserter(reached),
                       [&](const View &view) { return isNamedIn(module, blocks, view.variable); });
  if (reached.empty())
    reached = own;
  auto nameOf = [&](const View &view) { return quotedName(module, view.variable, view.type); };
  for (const View &view : own)
    for (const std::string &name : {module.name(view.variable), module.name(view.type)}) {
      auto given = inputs.buffers.find(name);
      if (given != inputs.buffers.end() && plan::isNpy(given->second) &&
          std::ranges::count(reached, view.variable, &View::variable) == 0)
        throw BadOverride(formatted("the array is given for{}, but with these specialization "
                                    "constants the shader reads binding {} as{}",
                                    nameOf(view), key, nameOf(reached.front())));
      if (given != inputs.buffers.end() || inputs.lengths.contains(name))
        return view;
    }
  auto given = inputs.buffers.find(key);
  if (given == inputs.buffers.end() || reached.size() == 1)
    return reached.front();

  std::vector<std::pair<View, plan::Converted>> readings;
  for (const View &view : reached)
    if (Result<plan::Converted> converted =
            convertGiven(given->second, layOut(shader, {view.type}, false),
                         endsInRuntimeArray(module, view.type)))
      readings.emplace_back(view, std::move(*converted));
  auto keepsTypes = [](const auto &reading) { return reading.second.keepsTypes; };
  if (std::ranges::any_of(readings, keepsTypes))
    std::erase_if(readings, std::not_fn(keepsTypes));
  for (const auto &[view, converted] : readings)
    if (converted.bytes != readings.front().second.bytes)
      throw BadOverride(formatted("the shader reads binding {} both as{} and as{}; give the array "
                                  "by the name of one of them",
                                  key, nameOf(readings.front().first), nameOf(view)));
  return readings.empty() ? reached.front() : readings.front().first;
}

uint32_t Buffers::add(const Request &request) {
  const Module &module = request.shader->module;
  plan::Resource resource{.name = request.name,
                          .layout = layOut(*request.shader, {request.type}, true),
                          .observed = request.writable};
  bool unbounded = endsInRuntimeArray(module, request.type);
  uint64_t size = unbounded ? sizeRuntimeArray(resource.layout, invocations) : 0;

  Block &block = draft.blocks.emplace_back(Block{static_cast<uint32_t>(draft.plan.resources.size()),
                                                 request.key, module.name(request.variable),
                                                 module.name(request.type)});
  auto find = [&](const auto &given) {
    for (const std::string &key : {block.key, block.variableName, block.typeName})
      if (auto found = given.find(key); !key.empty() && found != given.end())
        return &*found;
    return decltype(&*given.begin())();
  };
  if (const auto *given = find(inputs.buffers)) {
    Result<plan::Bytes> bytes = readGiven(given->second, request, resource.layout, unbounded);
    if (bytes) {
      overridden.insert({"--buffer " + given->first, "--length " + given->first});
      block.isGiven = true;
      resource.data = std::move(*bytes);
      if (unbounded)
        lastMember(resource.layout).count = UINT32_MAX;
      return draft.add(std::move(resource), 0, nullptr);
    }
    // A set and a binding may stand for quite another block in another shader. A name does not.
    if (!inputs.mayNotFit || given->first != block.key)
      throw BadOverride(bytes.error().message);
  }
  const auto *givenLength = unbounded || !inputs.mayNotFit ? find(inputs.lengths) : nullptr;
  const uint64_t *length = givenLength ? &givenLength->second : nullptr;
  if (length && (!unbounded || *length == 0 || *length > UINT32_MAX))
    throw BadOverride(unbounded ? formatted("{} cannot have {} elements", request.name, *length)
                                : request.name + " has no runtime array, so --length does not fit");
  if (length)
    overridden.insert("--length " + givenLength->first);
  if (unbounded) {
    plan::Field &array = lastMember(resource.layout);
    if (length) {
      array.count = static_cast<uint32_t>(*length);
      size = array.offset + *length * array.stride;
    }
    draft.arrays[block.resource] = {array.offset, std::max(array.stride, 1U), length != nullptr,
                                    !hasAddress(array), request.key};
  }
  // Whole vectors of 16 bytes, as drivers check bounds by them. A runtime array keeps its length.
  uint64_t least = std::max<uint64_t>(request.leastSize, 4);
  Draft::resize(resource, size >= least ? size : (least + 15) / 16 * 16);
  if (request.key == "push")
    resource.data.resize(least);
  return draft.add(std::move(resource), request.stream,
                   request.writable && isWriteOnly(module, request.variable, request.type)
                       ? Draft::sentinel
                       : Draft::random);
}

} // namespace spvrt::harness
