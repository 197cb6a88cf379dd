// The instructions on images and texel buffers. Outside an image, a read gives poison and a write
// does nothing.

#include "run/simulate/Machine.h"

#include <algorithm>

namespace spvrt::simulate {
namespace {

using enum spv::Op;
using binary::Instruction;
using binary::Trait;

/// What `pointAtTexel` gives outside the image.
constexpr uint32_t kNoTexel = UINT32_MAX;
/// The work of reading or writing one texel.
constexpr uint64_t kTexelWork = 100;

const Instruction &imageTypeOf(const model::Module &module, model::Id image) {
  const Instruction &type = module[module[image].type];
  return type.opcode() == OpTypeSampledImage ? module[type.operand(0)] : type;
}

/// The result of a sparse access starts with a code that says whether its texels are resident.
bool isSparse(const Instruction &instruction) {
  return instruction.spec->name.starts_with("ImageSparse");
}

/// A channel that the format lacks is 0, but alpha is 1.
uint64_t decodeChannel(const View &view, size_t channel, uint64_t bits, scalar::Width width) {
  if (view.channels[channel])
    return decode(*view.channels[channel], bits, width);
  return channel != 3                         ? 0
         : isInteger(view.format->storage[0]) ? 1
                                              : scalar::fromDouble(1, std::max<uint8_t>(width, 16));
}

} // namespace

struct Machine::ImageOperands {
  Values bias, lod, gradientX, gradientY, offset, offsets, leastLod;
};

bool Machine::knowsImage(const Kernel &kernel, const Instruction &instruction) {
  spv::Op opcode = instruction.opcode();
  if (opcode != OpSampledImage && !instruction.has(Trait::ImageAccess) &&
      (opcode < OpImageQuerySizeLod || opcode > OpImageQuerySamples))
    return false;
  const Instruction &type = imageTypeOf(kernel.module, instruction.operand(0));
  if (type.operand(4) != 0)
    throw model::Unsupported("multisampled images are not simulated");
  return spv::Dim(type.operand(1)) <= spv::Dim::Buffer;
}

Machine::ImageOperands Machine::imageOperandsOf(Value call, const Instruction &instruction) const {
  using Mask = spv::ImageOperandsMask;
  ImageOperands all;
  size_t index = std::ranges::find_if_not(instruction.operands, &binary::Operand::isId) -
                 instruction.operands.begin();
  uint32_t given = index < instruction.operands.size() ? instruction.operand(index) : 0;
  Values unused;
  for (auto [bit, own] :
       std::initializer_list<std::pair<Mask, Values *>>{{Mask::Bias, &all.bias},
                                                        {Mask::Lod, &all.lod},
                                                        {Mask::Grad, &all.gradientX},
                                                        {Mask::Grad, &all.gradientY},
                                                        {Mask::ConstOffset, &all.offset},
                                                        {Mask::Offset, &all.offset},
                                                        {Mask::ConstOffsets, &all.offsets},
                                                        {Mask::Sample, &unused},
                                                        {Mask::MinLod, &all.leastLod},
                                                        {Mask::MakeTexelAvailable, &unused},
                                                        {Mask::MakeTexelVisible, &unused},
                                                        {Mask::Offsets, &all.offsets}})
    if ((given & uint32_t(bit)) != 0)
      *own = argumentOf(call, ++index);
  return all;
}

View &Machine::viewOf(Value handle, uint32_t lane, uint32_t instruction) {
  uint64_t index = (bitsAt(handle, lane) & UINT16_MAX) - 1;
  if (index >= views.size() || registers[handle].poisonAt(lane) != 0)
    stop(Kind::OutOfBounds, "an image is used that is undefined", instruction);
  return views[index];
}

std::array<Loaded, 4> Machine::readTexel(View &view, uint64_t texel, uint32_t lane,
                                         uint32_t instruction) {
  const plan::Format &format = *view.format;
  result->work += kTexelWork;
  RegionOffset place{&view.region, texel * format.size};
  Loaded whole = format.packed ? load(place, format.size, lane, instruction) : Loaded();
  std::array<Loaded, 4> channels{};
  for (size_t channel = 0; channel < 4; ++channel)
    if (const plan::Component *own = view.channels[channel]; own && format.packed)
      channels[channel] = {whole.first >> own->offset & scalar::maskOf(own->bits), whole.second};
    else if (own)
      channels[channel] =
          load({place.region, place.offset + own->offset / 8}, own->bits / 8, lane, instruction);
  return channels;
}

void Machine::writeTexel(View &view, uint64_t texel, Values color, uint32_t lane,
                         uint32_t instruction) {
  const plan::Format &format = *view.format;
  result->work += kTexelWork;
  RegionOffset place{&view.region, texel * format.size};
  Loaded whole;
  for (const plan::Component &own : format.components()) {
    Loaded part{0, instruction};
    if (size_t channel = channelOf(own); channel < color.size())
      part = {encode(own, {widthOf(color[channel]), bitsAt(color[channel], lane)}),
              registers[color[channel]].poisonAt(lane)};
    if (format.packed)
      whole = {whole.first | part.first << own.offset, std::max(whole.second, part.second)};
    else
      store({place.region, place.offset + own.offset / 8}, own.bits / 8, part.first, part.second,
            lane, instruction);
  }
  if (format.packed)
    store(place, format.size, whole.first, whole.second, lane, instruction);
}

void Machine::accessImage(Value value, const Instruction &instruction) {
  uint32_t number = program.operations[value].instruction,
           parts = std::min(countParts(value), 4U + isSparse(instruction));
  Values coordinate = argumentOf(value, 1);
  ImageOperands extra = imageOperandsOf(value, instruction);
  bool writes = instruction.opcode() == OpImageWrite;
  for (Value each : writes ? coordinate : Values())
    observe(registers[each], "an address", number);
  busy |= mask;
  for (uint32_t lane : active) {
    View &view = viewOf(argumentOf(value, 0)[0], lane, number);
    std::array<int64_t, 3> place{};
    for (size_t axis = 0; axis < std::min(coordinate.size(), place.size()); ++axis)
      place[axis] = uint64_t(signedAt(coordinate[axis], lane)) +
                    (axis < extra.offset.size() ? signedAt(extra.offset[axis], lane) : 0);
    std::optional<uint64_t> texel =
        view.find(place, extra.lod.empty() ? 0 : signedAt(extra.lod[0], lane));
    if (writes) {
      if (texel)
        writeTexel(view, *texel, argumentOf(value, 2), lane, number);
      continue;
    }
    uint32_t poison = poisonOf(program.operandsOf(program.operations[value]), lane);
    poison = poison == 0 && !texel ? number : poison;
    std::array channels =
        poison == 0 ? readTexel(view, *texel, lane, number) : std::array<Loaded, 4>();
    uint32_t part = 0;
    if (isSparse(instruction))
      put(partOf(value, part++), lane, 0);
    for (size_t channel = 0; part < parts; ++part, ++channel)
      put(partOf(value, part), lane,
          decodeChannel(view, channel, channels[channel].first, widthOf(value + 1 + part)),
          poison != 0 ? poison : channels[channel].second);
  }
}

void Machine::sampleImage(Value value, const Instruction &instruction) {
  uint32_t number = program.operations[value].instruction,
           parts = std::min(countParts(value), 4U + isSparse(instruction));
  Value handle = argumentOf(value, 0)[0];
  Values given = argumentOf(value, 1);
  ImageOperands extra = imageOperandsOf(value, instruction);
  bool compares = instruction.has(Trait::ComparesDepth);
  busy |= mask;
  for (uint32_t lane : active) {
    View &view = viewOf(handle, lane, number);
    uint64_t sampler = (bitsAt(handle, lane) >> 16) - 1;
    if (sampler >= dispatch->plan.samplers.size())
      stop(Kind::OutOfBounds, "a sampler is used that is undefined", number);
    uint32_t poison = poisonOf(program.operandsOf(program.operations[value]), lane);
    size_t axes = view.isCube() ? 3 : view.axes();
    auto real = [&](Values values, size_t index, uint32_t at) {
      return index < values.size() ? realAt(values[index], at) : 0;
    };
    auto divisor = [&](uint32_t at) {
      return instruction.has(Trait::Projects) ? real(given, axes, at) : 1;
    };
    auto pointOf = [&](Values values, uint32_t at, double by) {
      return Point{real(values, 0, at) / by, real(values, 1, at) / by, real(values, 2, at) / by};
    };
    Lookup lookup{.coordinate = pointOf(given, lane, divisor(lane)),
                  .layer = real(given, axes, lane),
                  .lod = real(extra.lod, 0, lane) + real(extra.bias, 0, lane),
                  .leastLod = extra.leastLod.empty() ? -HUGE_VAL : real(extra.leastLod, 0, lane)};
    if (compares)
      lookup.reference = real(argumentOf(value, 2), 0, lane) / divisor(lane);
    if (!extra.gradientX.empty())
      lookup.gradients = {pointOf(extra.gradientX, lane, 1), pointOf(extra.gradientY, lane, 1)};
    if (instruction.has(Trait::TakesDerivatives))
      for (bool isAlongY = false; Point &gradient : lookup.gradients.emplace()) {
        auto [first, second] = pairOf(lane, isAlongY, false);
        for (size_t axis = 0; axis < std::min(axes, given.size()); ++axis) {
          poison = std::max(poison, slopeOf(given[axis], lane, isAlongY, false, number).second);
          if (poison == 0)
            gradient[axis] = real(given, axis, second) / divisor(second) -
                             real(given, axis, first) / divisor(first);
        }
        isAlongY = true;
      }
    auto moveBy = [&](Values offset) {
      for (size_t axis = 0; axis < std::min<size_t>(offset.size(), 3); ++axis)
        lookup.offset[axis] = signedAt(offset[axis], lane);
    };
    moveBy(extra.offset);

    // A double holds each integer of a format that can be sampled.
    plan::Scalar texels = view.format->storage[0].scalar();
    bool areIntegers = isInteger(view.format->storage[0]);
    Sampling sampling(view, dispatch->plan.samplers[sampler], lookup, [&](uint64_t texel) {
      Color color;
      for (size_t channel = 0; auto [bits, origin] : readTexel(view, texel, lane, number)) {
        poison = std::max(poison, origin);
        uint64_t own = decodeChannel(view, channel, bits, 32);
        color[channel++] =
            plan::Scalar{areIntegers ? texels.kind : plan::kFloat32.kind, 32}.toNumber(own);
      }
      return color;
    });
    const plan::Sampler &own = dispatch->plan.samplers[sampler];
    bool isFiltered = !instruction.has(Trait::Gathers) &&
                      (own.magFilter == VK_FILTER_LINEAR || own.minFilter == VK_FILTER_LINEAR);
    Color color{};
    if (instruction.opcode() == OpImageQueryLod) {
      std::ranges::copy(sampling.lod(), color.begin());
      areIntegers = false;
    } else if (!instruction.has(Trait::Gathers)) {
      color = sampling.sample();
    } else if (size_t channel = compares ? 0 : bitsAt(argumentOf(value, 2)[0], lane) % 4;
               extra.offsets.size() < 8) {
      for (size_t corner = 0; const Color &each : sampling.gather())
        color[corner++] = each[channel];
    } else {
      for (size_t corner = 0; corner < 4; ++corner) {
        moveBy(extra.offsets.subspan(2 * corner, 2));
        color[corner] = sampling.gather()[3][channel];
      }
    }
    uint32_t part = 0;
    if (isSparse(instruction))
      put(partOf(value, part++), lane, 0);
    for (size_t channel = 0; part < parts; ++part, ++channel) {
      scalar::Width width = widthOf(value + 1 + part);
      put(partOf(value, part), lane,
          areIntegers || width < 16 ? plan::Scalar{.bits = width}.fromNumber(color[channel])
          : isFiltered              ? jitter(scalar::fromDouble(color[channel], width), width)
                                    : scalar::fromDouble(color[channel], width),
          poison);
    }
  }
}

/// Also OpSampledImage.
void Machine::queryImage(Value value, const Instruction &instruction) {
  uint32_t number = program.operations[value].instruction, parts = countParts(value);
  Values second = argumentOf(value, 1);
  Value handle = argumentOf(value, 0)[0];
  for (uint32_t lane : active) {
    uint32_t poison = poisonOf(program.operandsOf(program.operations[value]), lane);
    if (instruction.opcode() == OpSampledImage) {
      put(partOf(value, 0), lane,
          (bitsAt(handle, lane) & UINT16_MAX) | bitsAt(second[0], lane) >> 16 << 16, poison);
      continue;
    }
    const View &view = viewOf(handle, lane, number);
    uint64_t level = second.empty() ? 0 : bitsAt(second[0], lane);
    plan::Shape shape = view.shape.level(level);
    std::array<uint32_t, 4> size{shape.width, shape.height, shape.depth};
    size[view.axes()] = shape.layers / (view.isCube() ? 6 : 1);
    if (instruction.opcode() == OpImageQueryLevels)
      size[0] = view.shape.levels;
    for (uint32_t part = 0; part < std::min(parts, 4U); ++part)
      put(partOf(value, part), lane, size[part] & scalar::maskOf(widthOf(value + 1 + part)),
          level < view.shape.levels ? poison : number);
  }
}

/// The operands are the image, the coordinate and the sample.
void Machine::pointAtTexel(Value value, const Instruction &) {
  const Operation &call = program.operations[value];
  Values all = program.operandsOf(call), coordinate = all.subspan(1, all.size() - 2);
  for (Value each : coordinate)
    observe(registers[each], "an address", call.instruction);
  for (uint32_t lane : active) {
    const View &view = viewOf(all[0], lane, call.instruction);
    std::array<int64_t, 3> place{};
    for (size_t axis = 0; axis < std::min(coordinate.size(), place.size()); ++axis)
      place[axis] = signedAt(coordinate[axis], lane);
    std::optional<uint64_t> texel = view.find(place, 0);
    put(partOf(value, 0), lane, texel ? view.firstPointer + *texel : kNoTexel);
  }
}

Machine::RegionOffset Machine::locateTexel(uint64_t pointer, uint32_t size) {
  if (pointer == kNoTexel || views.empty())
    return {};
  View &view = *--std::ranges::upper_bound(views, pointer, {}, &View::firstPointer);
  if (view.format->size != size)
    throw model::Unsupported("atomics on the format " + std::string(view.format->name) +
                             " are not simulated");
  uint64_t offset = (pointer - view.firstPointer) * size;
  return offset < view.region.bytes.size() ? RegionOffset{&view.region, offset} : RegionOffset{};
}

} // namespace spvrt::simulate
