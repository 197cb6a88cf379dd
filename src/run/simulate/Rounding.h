#pragma once

#include "model/view/Module.h"

namespace spvrt::simulate {

/// How the bits of a float are laid out, in any encoding that SPIR-V has.
struct FloatFormat {
  /// One of IEEE 754.
  static FloatFormat ofWidth(uint32_t width);
  /// That of the scalars of a type, if they are floats. Throws model::Unsupported.
  static std::optional<FloatFormat> of(const model::Module &module, model::Id type);

  double decode(uint64_t bits) const;
  /// With `saturates`, what is too large becomes the largest finite number.
  uint64_t encode(double number, spv::FPRoundingMode mode = spv::FPRoundingMode::RTE,
                  bool saturates = false) const;
  /// A denormal becomes 0.
  uint64_t flush(uint64_t bits) const;

  int exponentBits, fractionBits;
  /// Without infinities, only the pattern of all ones is a NaN.
  bool hasInfinity = true;
};

} // namespace spvrt::simulate
