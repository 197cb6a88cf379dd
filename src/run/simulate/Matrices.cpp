// Cooperative matrices. The lanes of a subgroup or a workgroup hold the elements in turn, row by
// row, each as scalars of its own, so that only the instructions here see a matrix as a whole.
// Where the elements run out before the scalars do, they start again.

#include "model/view/Layout.h"
#include "run/simulate/Machine.h"
#include "run/simulate/Rounding.h"
#include "support/Format.h"

#include <algorithm>
#include <cmath>

namespace spvrt::simulate {
namespace {

using enum spv::Op;
using binary::Instruction;
using model::Id;
using scalar::Memory;
__extension__ using Wide = __int128;

/// No buffer grows beyond this, and no stride is longer.
constexpr uint64_t kFarthest = 1 << 30;

bool endsInRuntimeArray(const model::Module &module, Id variable) {
  Id type = module[variable].has(binary::Trait::Untyped)
                ? 0
                : module.withoutArrays(module.contents(variable));
  return type && module[type].opcode() == OpTypeStruct && !module[type].operands.empty() &&
         module[module.part(type, module[type].operands.size() - 1)].opcode() == OpTypeRuntimeArray;
}

} // namespace

bool hasMatrices(WordSpan words) {
  constexpr size_t kHeaderWords = 5;
  for (size_t at = kHeaderWords; at < words.size(); at += std::max(words[at] >> 16, 1U))
    if (auto opcode = spv::Op(words[at] & UINT16_MAX);
        opcode == model::newer::kTypeCooperativeMatrix || opcode == OpTypeCooperativeMatrixNV ||
        opcode == OpFunction)
      return opcode != OpFunction;
  return false;
}

bool accessesMatrix(const Instruction &instruction) {
  spv::Op opcode = instruction.opcode();
  return opcode == model::newer::kCooperativeMatrixLoad || opcode == OpCooperativeMatrixLoadNV ||
         opcode == model::newer::kCooperativeMatrixStore || opcode == OpCooperativeMatrixStoreNV;
}

struct Machine::Matrix {
  uint32_t rows, columns, holders;
  plan::Scalar component;
  std::optional<FloatFormat> format;

  uint32_t count() const { return rows * columns; }
  /// Visits each scalar that the group from the lane `base` on holds, with its lane and element.
  template <typename Visit>
  void forEach(uint32_t base, Visit visit) const {
    for (uint32_t part = 0, element = 0; part * holders < count(); ++part)
      for (uint32_t lane = base; lane < base + holders; ++lane, ++element)
        visit(part, lane, element < count() ? element : element % count());
  }
};

Machine::Matrix Machine::matrixOf(Id type) const {
  const model::Module &module = kernel.module;
  auto parameter = [&](size_t index) {
    std::span<const uint64_t> own = module.value(module[type].operand(index));
    if (own.empty() || own[0] == 0 || own[0] >= UINT16_MAX)
      throw model::Unsupported("the shape of a cooperative matrix is not known");
    return static_cast<uint32_t>(own[0]);
  };
  return {parameter(2), parameter(3),
          spv::Scope(parameter(1)) == spv::Scope::Subgroup ? subgroupSize : lanes,
          module.scalar(module.element(type)), FloatFormat::of(module, type)};
}

std::vector<uint32_t> Machine::holdersOf(const Matrix &matrix, uint32_t instruction) {
  if (lanes % matrix.holders != 0 && !dispatch->conditions.isSingle)
    throw model::Unsupported(
        formatted("it needs full subgroups, and {} does not divide its workgroup", matrix.holders));
  std::vector<uint32_t> firsts;
  for (Lanes members : groupsOf(matrix.holders)) {
    if (members.size() != matrix.holders)
      stop(Kind::UndefinedResult,
           "only some of the invocations that hold a cooperative matrix reach an operation on it",
           instruction);
    firsts.push_back(members[0]);
  }
  return firsts;
}

Machine::RegionOffset Machine::locateSpan(Values pointer, uint32_t lane, uint64_t extent,
                                          uint32_t instruction) {
  const Operation &address = program.operations[pointer[0]];
  const Memory &memory = program.memories[address.index];
  RegionOffset place = locate(address, lane, 0);
  if (!place.region)
    return place;
  uint64_t end = place.offset + extent;
  // The size of a variable in workgroup memory follows its Address, but leaves out any padding.
  if (place.region->owner
          ? pointer.size() == 1 || !memory.key.empty() || end <= bitsAt(pointer[1], lane)
          : end <= place.region->bytes.size())
    return place;
  plan::Profile &profile = result->profile;
  if (memory.kind != Memory::Kind::Buffer || end >= kFarthest ||
      !endsInRuntimeArray(kernel.module, memory.variable) || profile.has(Kind::UndefinedResult))
    stop(Kind::OutOfBounds,
         formatted("a cooperative matrix reaches beyond its memory, {}",
                   kernel.nameOfTarget(instruction)),
         instruction);
  if (uint64_t &needed = profile.neededBytes[place.region->resource]; end > needed) {
    needed = end;
    profile.overrunAt = kernel.originOf(instruction);
  }
  return {};
}

void Machine::accessMatrix(Value value, const Instruction &instruction) {
  const model::Module &module = kernel.module;
  uint32_t number = program.operations[value].instruction;
  bool isStore = instruction.type == 0;
  Id type = isStore ? module[instruction.operand(1)].type : instruction.type;
  Matrix matrix = matrixOf(type);
  // The NV form has the stride before the layout, and the KHR form may lack the stride.
  bool isNv = module[type].opcode() == OpTypeCooperativeMatrixNV;
  Values pointer = argumentOf(value, 0), stored = argumentOf(value, 1),
         layout = argumentOf(value, 1 + isStore + isNv),
         stride = argumentOf(value, 2 + isStore - isNv);
  Id unit = module.element(module[instruction.operand(0)].type);
  uint32_t size = matrix.component.size(),
           scalarSize = module.scalar(module.component(module.withoutArrays(unit))).size();
  const Operation &address = program.operations[pointer[0]];
  bool isSpacingUnknown = scalarSize < 4 &&
                          module.storage(instruction.operand(0)) == spv::StorageClass::Workgroup &&
                          program.memories[address.index].kind == Memory::Kind::Addressed;
  if (stride.empty() || scalarSize == 0 || isSpacingUnknown || bitsAt(layout[0], active[0]) > 1)
    throw model::Unsupported("Op" + std::string(instruction.spec->name) +
                             " is not simulated in this form");
  bool isColumnMajor = bitsAt(layout[0], active[0]) != 0;
  uint64_t lines = isColumnMajor ? matrix.columns : matrix.rows,
           lineBytes = matrix.count() / lines * size;
  // Workgroup memory that is no block gives each scalar a word of its own.
  uint32_t spacing = program.memories[address.index].key.empty() ? std::max(4 / scalarSize, 1U) : 1;
  uint32_t piece = spacing == 1 ? size : std::min(size, scalarSize);
  auto spaced = [&](uint64_t byte) {
    return spacing == 1 ? byte : byte / scalarSize * scalarSize * spacing + byte % scalarSize;
  };

  std::array steering{program.operandsOf(address)[0], program.operandsOf(address)[1], stride[0]};
  for (Value each : steering)
    observe(registers[each], "an address", number);
  busy |= mask;
  for (uint32_t base : holdersOf(matrix, number)) {
    for (uint32_t lane = base; lane < base + matrix.holders; ++lane)
      for (Value each : steering)
        if (bitsAt(each, lane) != bitsAt(each, base))
          stop(Kind::UndefinedResult,
               "the invocations that hold a cooperative matrix give different places for it",
               number);
    uint64_t step = std::min(bitsAt(stride[0], base), kFarthest) * model::packedSize(module, unit);
    if (uint64_t alignment = std::min<uint64_t>(lineBytes, 16);
        offsetOf(bitsAt(steering[1], base)) / spacing % alignment != 0 || step % alignment != 0)
      stop(Kind::OutOfBounds, "the offset or the stride of a cooperative matrix is not aligned",
           number);
    if (isStore && step == 0)
      stop(Kind::OutOfBounds, "a cooperative matrix is stored with a stride of 0", number);
    RegionOffset start =
        locateSpan(pointer, base, spaced((lines - 1) * step + lineBytes - 1) + 1, number);
    result->work += 16 * uint64_t{matrix.count()};
    matrix.forEach(base, [&](uint32_t part, uint32_t lane, uint32_t element) {
      uint64_t row = element / matrix.columns, column = element % matrix.columns,
               byte = isColumnMajor ? column * step + row * size : row * step + column * size;
      bool isRepeat = part * matrix.holders + lane - base != element;
      Loaded whole;
      for (uint32_t done = 0; start.region && done < size; done += piece) {
        RegionOffset place =
            locate(*start.region, start.offset + spaced(byte + done), piece, number);
        if (isStore && !isRepeat) {
          store(place, piece, bitsAt(stored[part], lane) >> 8 * done,
                registers[stored[part]].poisonAt(lane), lane, number);
        } else if (!isStore) {
          // A repeat is no access of its own.
          auto [bits, poison] = isRepeat && place.region ? peek(place, piece, number)
                                                         : load(place, piece, lane, number);
          whole = {whole.first | bits << 8 * done, std::max(whole.second, poison)};
        }
      }
      if (!isStore)
        put(partOf(value, part), lane, whole.first, whole.second);
    });
  }
}

/// Floats are summed as doubles and rounded once, as Vulkan leaves the order and the precision
/// open.
void Machine::multiplyMatrices(Value value, const Instruction &instruction) {
  // The bits of the operands say which matrices are signed, and then whether the sum saturates.
  constexpr uint32_t kSaturates = 16;
  uint32_t number = program.operations[value].instruction,
           options = instruction.operands.size() > 3 ? instruction.operand(3) : 0;
  std::vector<Matrix> all;
  for (uint32_t index = 0; index < 4; ++index) {
    all.push_back(
        matrixOf(index < 3 ? kernel.module[instruction.operand(index)].type : instruction.type));
    if (instruction.opcode() == OpCooperativeMatrixMulAddNV)
      options |= uint32_t{all.back().component.kind == plan::Scalar::Kind::Signed} << index;
  }
  const Matrix &out = all[3];
  uint32_t inner = all[0].columns;
  if (all[0].rows != out.rows || all[1].rows != inner || all[1].columns != out.columns ||
      all[2].rows != out.rows || all[2].columns != out.columns ||
      std::ranges::any_of(all, [&](const Matrix &each) {
        return each.holders != out.holders || each.format.has_value() != out.format.has_value();
      }))
    throw model::Unsupported("the matrices of a cooperative product do not fit together");

  // Gives the sums and the poison of each element. `Number` is a double or a wide integer.
  auto multiply = [&]<typename Number>(uint32_t base, auto decode) {
    std::array<std::vector<Number>, 3> numbers;
    std::vector<uint32_t> poison(out.count());
    for (uint32_t index = 0; index < 3; ++index) {
      Values given = argumentOf(value, index);
      uint32_t columns = all[index].columns;
      numbers[index].resize(all[index].count());
      all[index].forEach(base, [&](uint32_t part, uint32_t lane, uint32_t element) {
        numbers[index][element] = decode(index, bitsAt(given[part], lane));
        // That of the first factor reaches a row, and that of the second a column.
        if (uint32_t origin = registers[given[part]].poisonAt(lane); origin != 0 && index == 2)
          poison[element] = origin;
        else if (origin != 0)
          for (uint32_t at = 0; at < (index == 0 ? out.columns : out.rows); ++at)
            poison[index == 0 ? element / columns * out.columns + at
                              : at * out.columns + element % columns] = origin;
      });
    }
    auto &[a, b, sums] = numbers;
    for (size_t row = 0; row < out.rows; ++row)
      for (size_t step = 0; step < inner; ++step) {
        Number *line = &sums[row * out.columns], factor = a[row * inner + step];
        for (size_t column = 0; column < out.columns; ++column)
          line[column] += factor * b[step * out.columns + column];
        // A device may round each partial sum.
        if constexpr (std::is_same_v<Number, double>)
          for (size_t column = 0; dispatch->conditions.noise && column < out.columns; ++column)
            line[column] *=
                1 + std::ldexp((int(random() % 3) - 1) * dispatch->conditions.noise->ulps,
                               -out.format->fractionBits);
      }
    return std::pair(std::move(sums), std::move(poison));
  };
  for (uint32_t base : holdersOf(out, number)) {
    result->work += uint64_t{out.count()} * (inner + 32);
    if (out.format) {
      auto product = multiply.operator()<double>(
          base, [&](uint32_t index, uint64_t bits) { return all[index].format->decode(bits); });
      bool saturates = dispatch->conditions.noise.value_or(plan::Noise()).staysInRange;
      out.forEach(base, [&](uint32_t part, uint32_t lane, uint32_t element) {
        put(partOf(value, part), lane,
            out.format->encode(product.first[element], spv::FPRoundingMode::RTE, saturates),
            product.second[element]);
      });
      continue;
    }
    auto product = multiply.operator()<Wide>(base, [&](uint32_t index, uint64_t bits) -> Wide {
      // The low 64 bits of a product do not depend on signs.
      return (options >> index & 1) != 0 || all[index].component.bits == 64
                 ? scalar::toSigned(bits, all[index].component.bits)
                 : static_cast<int64_t>(bits);
    });
    bool isSigned = (options >> 3 & 1) != 0;
    Wide most = out.component.mask() >> isSigned, least = isSigned ? -most - 1 : 0;
    out.forEach(base, [&](uint32_t part, uint32_t lane, uint32_t element) {
      Wide sum = product.first[element];
      put(partOf(value, part), lane,
          ((options & kSaturates) != 0 ? std::clamp(sum, least, most) : sum) & out.component.mask(),
          product.second[element]);
    });
  }
}

/// Transposes a matrix, or changes its use.
void Machine::rearrangeMatrix(Value value, const Instruction &instruction) {
  Matrix to = matrixOf(instruction.type),
         from = matrixOf(kernel.module[instruction.operand(0)].type);
  bool transposes = instruction.spec->name == "CooperativeMatrixTransposeNV";
  if (from.count() != to.count() || from.holders != to.holders || from.component != to.component)
    throw model::Unsupported("Op" + std::string(instruction.spec->name) +
                             " is not simulated in this form");
  Values given = argumentOf(value, 0);
  for (uint32_t base : holdersOf(to, program.operations[value].instruction))
    to.forEach(base, [&](uint32_t part, uint32_t lane, uint32_t element) {
      uint32_t source =
          transposes ? element % to.columns * to.rows + element / to.columns : element;
      const Register &own = registers[given[source / to.holders]];
      put(partOf(value, part), lane, get(own, base + source % to.holders),
          own.poisonAt(base + source % to.holders));
    });
}

} // namespace spvrt::simulate
