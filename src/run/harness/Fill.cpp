#include "run/harness/Fill.h"

#include "run/harness/Varyings.h"
#include "run/plan/Format.h"
#include "support/Text.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace spvrt::harness {

std::string fillName(uint32_t fill) {
  constexpr std::array<const char *, kFillKinds> names{"plain",     "signed",  "binary",
                                                       "constants", "special", "wide"};
  std::string name = names[fill % kFillKinds];
  return fill < kFillKinds ? name : name + " " + std::to_string(fill / kFillKinds + 1);
}

FillHints::FillHints(const AnalyzedShader &shader)
    : floats{0, 1}, integers{0, 1}, nullAddresses(shader.inspectsAddresses) {
  add(shader);
}

void FillHints::add(const AnalyzedShader &shader) {
  const Module &module = shader.module;
  std::set<double> reals(floats.begin(), floats.end());
  std::set<int64_t> wholes(integers.begin(), integers.end());
  for (const auto &[function, body] : shader.functions)
    for (const Instruction &instruction : body) {
      // Only constants that something is compared with are worth hitting.
      if (instruction.opcode() == Op::OpSwitch)
        for (size_t operand = 2; operand < instruction.operands.size(); operand += 2)
          wholes.insert(module.scalar(module[instruction.operand(0)].type)
                            .toSigned(instruction.number(operand)));
      if (!instruction.has(Trait::Compares))
        continue;
      for (size_t operand = 0; operand < instruction.operands.size(); ++operand)
        for (uint64_t bits : module.value(instruction.operand(operand))) {
          Id type = module[instruction.operand(operand)].type;
          Scalar scalar = module.scalar(module.component(type));
          if (!scalar.isFloat())
            wholes.insert(scalar.toSigned(bits));
          else if (std::isfinite(scalar.toNumber(bits)))
            reals.insert(scalar.toNumber(bits));
        }
    }
  floats.assign(reals.begin(), reals.end());
  integers.assign(wholes.begin(), wholes.end());
}

Filler::Filler(const FillHints &hints, uint64_t seed, uint32_t launch, uint64_t stream,
               FillStyle style)
    : hints(hints), style(style), fillKind(style.kind), state(seed) {
  state = next() + launch;
  state = next() + stream;
}

uint64_t Filler::next() {
  // SplitMix64
  uint64_t mixed = state += 0x9E3779B97F4A7C15;
  mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9;
  mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EB;
  return mixed ^ mixed >> 31;
}

double Filler::unit() { return (static_cast<double>(next() >> 12) + 0.5) * 0x1p-52; }

double Filler::drawFloat() {
  switch (fillKind) {
  case FillKind::Signed:
    return unit() * 8 - 4;
  case FillKind::Binary:
    return static_cast<double>(next() % 2);
  case FillKind::Constants: {
    double constant = hints.floats[next() % hints.floats.size()];
    return next() % 2 ? constant : constant + (unit() - 0.5) * (std::fabs(constant) + 1);
  }
  case FillKind::Wide: {
    int exponent = static_cast<int>(next() % 18) - 6;
    return std::ldexp(unit() * 2 - 1, exponent);
  }
  default:
    return unit();
  }
}

int64_t Filler::drawInteger(Scalar scalar) {
  uint64_t random = next(), other = next();
  switch (fillKind) {
  case FillKind::Signed:
    return static_cast<int64_t>(random % 4);
  case FillKind::Binary:
    return static_cast<int64_t>(random % 2);
  case FillKind::Constants: {
    constexpr std::array<uint64_t, 4> nearby{0, 0, 1, ~uint64_t{0}};
    return static_cast<int64_t>(hints.integers[random % hints.integers.size()] + nearby[other % 4]);
  }
  case FillKind::Special: {
    uint64_t largest = scalar.mask() >> 1;
    std::array<uint64_t, 8> choices{0, scalar.mask(), largest, largest + 1};
    return static_cast<int64_t>(other % 8 < 4 ? choices[other % 8] : random % 16 - 8);
  }
  case FillKind::Wide:
    return static_cast<int64_t>(random);
  default:
    return static_cast<int64_t>(1 + random % 7);
  }
}

uint64_t Filler::specialFloat(Scalar scalar) {
  uint64_t infinity = scalar.fromNumber(HUGE_VAL);
  uint64_t smallestNormal = infinity & -infinity;
  std::array<uint64_t, 6> choices{infinity | smallestNormal >> 1,    infinity,       0,
                                  1 + next() % (smallestNormal - 1), smallestNormal, infinity - 1};
  uint64_t sign = next() % 2 ? scalar.fromNumber(-0.0) : 0;
  return choices[next() % choices.size()] | sign;
}

uint64_t Filler::draw(Scalar scalar) {
  using enum FillKind;
  if (fillKind == Zero)
    return 0;
  if (style.mixes)
    fillKind = std::array{Plain, Signed, Signed, Binary, Constants, Constants, Wide}[below(7)];
  if (scalar.isFloat() && style.isCoarse)
    return scalar.fromNumber(static_cast<double>(below(17)) / 2 - 4);
  if (scalar.isFloat() && hints.isWellScaled) {
    double value = fillKind == Wide ? unit() * 8 - 4 : drawFloat();
    return scalar.fromNumber(std::fabs(value) <= 4 ? value : unit());
  }
  if (scalar.isFloat())
    return fillKind == FillKind::Special && next() % 4 == 0 ? specialFloat(scalar)
                                                            : scalar.fromNumber(drawFloat());
  uint64_t value = (style.integers ? style.leastInteger + below(style.integers)
                                   : static_cast<uint64_t>(drawInteger(scalar))) &
                   scalar.mask();
  return hints.largestInteger ? value % (*hints.largestInteger + 1) : value;
}

void Filler::fillTexels(plan::Resource &resource) {
  using enum plan::Numeric;
  const plan::Format &format = *plan::findFormat(resource.format);
  for (uint64_t texel = 0; texel < resource.data.size(); texel += format.size)
    for (const plan::Component &component : format.components()) {
      uint64_t value = 0;
      if (component.name == 'D')
        value = component.scalar().fromNumber(unit());
      else if (component.numeric == Unorm || component.numeric == Snorm)
        value = fillKind == FillKind::Binary ? -(next() % 2) : next();
      else
        value = draw(component.scalar());
      plan::writeBits(resource.data.edit(), texel * 8 + component.offset, component.bits, value);
    }
}

void Filler::fillField(std::vector<plan::Resource> &resources, uint32_t index,
                       const plan::Field &field, uint64_t base) {
  plan::Resource &resource = resources[index];
  base += field.offset;
  if (field.target != plan::kNone) {
    if (hints.nullAddresses && resource.addressable && fillKind != FillKind::Plain && next() % 2)
      return plan::writeBits(resource.data.edit(), base * 8, 64, 0);
    bool overlaps = field.alias != plan::kNone &&
                    (fillKind == FillKind::Binary || fillKind == FillKind::Constants);
    uint32_t target = overlaps ? field.alias : field.target;
    // Multiples of 256 bytes suit any alignment that the shader declares.
    const plan::Field &items = resources[target].layout;
    uint64_t offset = next() % std::max(items.count / 2, 1U) * items.stride;
    offset -= offset % std::lcm<uint64_t>(std::max(items.stride, 1U), 256);
    plan::writeBits(resource.data.edit(), base * 8, 64, portableAddress(target, offset));
    resource.addresses.push_back(base);
  } else if (field.scalar.bits) {
    bool holdsFlags =
        hints.largestInteger && style.flagsSeed != 0 && !field.scalar.isFloat() &&
        ((hashOf(field.name) + field.offset) ^ style.flagsSeed) * 0x9E3779B97F4A7C15 >> 62 == 0;
    plan::writeBits(resource.data.edit(), base * 8, field.scalar.bits,
                    holdsFlags ? next() : draw(field.scalar));
  }
  for (uint64_t element = 0; element < std::max(field.count, 1U); ++element)
    for (const plan::Field &member : field.members)
      fillField(resources, index, member, base + element * field.stride);

  if (fillKind != FillKind::Zero && (field.name == "resolution" || field.name == "iResolution"))
    for (size_t axis = 0; axis < std::min<size_t>(2, field.members.size()); ++axis)
      if (const plan::Field &part = field.members[axis]; part.scalar.bits && !field.count)
        plan::writeBits(resource.data.edit(), (base + part.offset) * 8, part.scalar.bits,
                        part.scalar.fromNumber(hints.resolution[axis]));
}

void Filler::fill(std::vector<plan::Resource> &resources, uint32_t index) {
  plan::Resource &resource = resources[index];
  if (fillKind == FillKind::Zero) {
    std::ranges::fill(resource.data.edit(), std::byte{0});
    return fillField(resources, index, resource.layout, 0); // Addresses must still lead somewhere.
  }
  if (resource.format != VK_FORMAT_UNDEFINED)
    return fillTexels(resource);
  // Padding is filled too, so that a wrong offset or stride reads something else.
  for (uint64_t bit = 0; bit + 32 <= resource.data.size() * 8; bit += 32)
    plan::writeBits(resource.data.edit(), bit, 32, plan::kFloat32.fromNumber(unit()));
  fillField(resources, index, resource.layout, 0);
}

void fillWithSentinel(plan::Bytes &bytes) {
  for (size_t at = 0; at < bytes.size(); ++at)
    bytes[at] = std::byte(kSentinel >> at % 4 * 8);
}

} // namespace spvrt::harness
