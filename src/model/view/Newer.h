#pragma once

#include <spirv/unified1/spirv.hpp11>

// What the oldest supported SPIRV-Headers lack, by its number in the specification.

namespace spvrt::model::newer {

constexpr spv::Op kUntypedArrayLength{4425}, kFma{4427}, kBufferPointer{5119},
    kUntypedImageTexelPointer{5126}, kMemberDecorateId{5127}, kConstantSizeOf{5129}, kPoison{5158},
    kTypeVectorId{5288}, kRawAccessChain{5398};
constexpr spv::Decoration kArrayStrideId{5124}, kOffsetId{5125}, kSaturatedToFloat8{4216};
constexpr spv::ExecutionMode kFPFastMathDefault{6028};
constexpr spv::Capability kShader64BitIndexing{5426};
constexpr spv::StorageClass kTileImage{4172}, kHitObjectAttributeNV{5385},
    kHitObjectAttribute{5411};

} // namespace spvrt::model::newer
