#include "run/vulkan/Matrices.h"

#include "model/view/Module.h"
#include "support/Format.h"

#include <algorithm>
#include <bit>

namespace spvrt::vulkan {
namespace {

using model::Id, model::Instruction, model::Module;
using Component = vk::ComponentTypeNV;

/// The operands of a product. The first three are also the values of CooperativeMatrixUse.
enum Operand : uint8_t { A, B, C, Sum };

/// The operands of OpTypeCooperativeMatrixKHR. The NV form lacks the last.
struct MatrixType {
  MatrixType(const Module &module, const Instruction &type)
      : isNv(type.opcode() == spv::Op::OpTypeCooperativeMatrixNV),
        component(module[type.operand(0)]) {
    auto number = [&](size_t operand) {
      std::span<const uint64_t> value = module.value(type.operand(operand));
      return value.empty() ? 0 : static_cast<uint32_t>(value[0]);
    };
    scope = spv::Scope(number(1));
    rows = number(2);
    columns = number(3);
    use = isNv ? 0 : number(4);
  }

  bool isDeclaredSigned() const {
    return component.opcode() == spv::Op::OpTypeInt && component.operand(1) != 0;
  }

  Component componentAs(bool isSigned) const {
    // The values of FPEncoding and of VkComponentTypeKHR, which older headers lack.
    constexpr std::pair<uint32_t, uint32_t> kEncodings[] = {
        {0, 1000141000}, {4214, 1000491002}, {4215, 1000491003}};
    auto from = [&](Component narrowest, uint32_t bits) {
      return Component(static_cast<uint32_t>(narrowest) +
                       std::countr_zero(component.operand(0) / bits));
    };
    if (component.opcode() == spv::Op::OpTypeInt)
      return from(isSigned ? Component::eSint8 : Component::eUint8, 8);
    for (auto [encoding, type] : kEncodings)
      if (component.operands.size() > 1 && component.operand(1) == encoding)
        return Component(type);
    return from(Component::eFloat16, 16);
  }

  /// With KHR matrices, only an instruction says whether integers are signed.
  bool canBe(Operand operand, const MatrixProduct &product) const {
    Component wanted = product.types[operand];
    return isNv == product.isNv && (isNv || use == std::min(operand, C)) &&
           rows == (operand == B ? product.k : product.m) &&
           columns == (operand == A ? product.k : product.n) &&
           (componentAs(isDeclaredSigned()) == wanted ||
            (!isNv && componentAs(!isDeclaredSigned()) == wanted));
  }

  bool isNv;
  const Instruction &component;
  spv::Scope scope;
  uint32_t rows, columns, use;
};

void checkType(const MatrixType &type, const std::vector<MatrixProduct> &offered) {
  if (type.scope != spv::Scope::Subgroup)
    throw Lacking("cooperative matrices whose scope is not the subgroup");
  for (const MatrixProduct &product : offered)
    for (Operand operand : {A, B, C, Sum})
      if (type.canBe(operand, product))
        return;
  throw Lacking(formatted("cooperative matrices of {}x{} {} as {}", type.rows, type.columns,
                          vk::to_string(type.componentAs(type.isDeclaredSigned())),
                          type.isNv       ? "VK_NV_cooperative_matrix has them"
                          : type.use == A ? "the left factor"
                          : type.use == B ? "the right factor"
                                          : "the accumulator"));
}

void checkProduct(const Module &module, const Instruction &instruction,
                  const std::vector<MatrixProduct> &offered) {
  // The mask has a bit for the signedness of each operand, and then one for saturation.
  uint32_t mask = instruction.operands.size() > 3 ? instruction.operand(3) : 0;
  MatrixProduct product{.saturates = (mask >> 4 & 1) != 0};
  for (Operand operand : {A, B, C, Sum}) {
    Id typeId = operand == Sum ? instruction.type : module[instruction.operand(operand)].type;
    MatrixType type(module, module[typeId]);
    product.isNv = type.isNv;
    product.types[operand] =
        type.componentAs(type.isNv ? type.isDeclaredSigned() : (mask >> operand & 1) != 0);
    (operand == B ? product.k : product.m) = type.rows;
    (operand == A ? product.k : product.n) = type.columns;
  }
  if (std::ranges::count(offered, product) == 0)
    throw Lacking(formatted("the {}cooperative product of {}x{} {} and {}x{} {}, added to {} as {}",
                            product.saturates ? "saturating " : "", product.m, product.k,
                            vk::to_string(product.types[A]), product.k, product.n,
                            vk::to_string(product.types[B]), vk::to_string(product.types[C]),
                            vk::to_string(product.types[Sum])));
}

} // namespace

std::vector<MatrixProduct> queryProducts(const vk::raii::PhysicalDevice &device, bool isNv) {
  std::vector<MatrixProduct> products;
  auto add = [&](const auto &shape, auto result, bool saturates) {
    if (static_cast<uint32_t>(shape.scope) == VK_SCOPE_SUBGROUP_NV)
      products.push_back({isNv,
                          shape.MSize,
                          shape.NSize,
                          shape.KSize,
                          {shape.AType, shape.BType, shape.CType, result},
                          saturates});
  };
  if (isNv)
    for (const auto &shape : device.getCooperativeMatrixPropertiesNV())
      add(shape, shape.DType, false);
#ifdef VK_KHR_cooperative_matrix
  if (!isNv)
    for (const auto &shape : device.getCooperativeMatrixPropertiesKHR())
      add(shape, shape.ResultType, shape.saturatingAccumulation);
#endif
  return products;
}

void checkMatrices(const Module &module, const std::vector<MatrixProduct> &offered) {
  for (const Instruction &instruction : module.instructions())
    if (instruction.has(binary::Trait::CooperativeMatrixType))
      checkType({module, instruction}, offered);
    else if (instruction.opcode() == spv::Op::OpCooperativeMatrixMulAddNV ||
             instruction.opcode() == model::newer::kCooperativeMatrixMulAdd)
      checkProduct(module, instruction, offered);
}

} // namespace spvrt::vulkan
