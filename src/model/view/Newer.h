#pragma once

#include <spirv/unified1/spirv.hpp11>

// What the oldest supported SPIRV-Headers lack, by its number in the specification.

namespace spvrt::model::newer {

constexpr spv::Op kTypeTensor{4163}, kTypeUntypedPointer{4417}, kUntypedVariable{4418},
    kUntypedArrayLength{4425}, kFma{4427}, kTypeCooperativeMatrix{4456},
    kCooperativeMatrixLoad{4457}, kCooperativeMatrixStore{4458}, kCooperativeMatrixMulAdd{4459},
    kTypeBuffer{5115}, kBufferPointer{5119}, kUntypedImageTexelPointer{5126},
    kMemberDecorateId{5127}, kConstantSizeOf{5129}, kPoison{5158}, kTypeVectorId{5288},
    kRawAccessChain{5398};
constexpr spv::Decoration kArrayStrideId{5124}, kOffsetId{5125}, kSaturatedToFloat8{4216};
constexpr spv::ExecutionMode kFPFastMathDefault{6028};
constexpr spv::Capability kShader64BitIndexing{5426};
constexpr spv::StorageClass kTileImage{4172}, kHitObjectAttributeNV{5385},
    kHitObjectAttribute{5411};

constexpr spv::Op kTypeHitObjectNV{5281}, kTypeHitObject{5313}, kTypeTensorLayout{5370},
    kTypeTensorView{5371};
constexpr spv::Op kVectorMatrixMul{5289}, kVectorOuterProductAccumulate{5290},
    kVectorReduceSumAccumulate{5291}, kVectorMatrixMulAdd{5292}, kVectorLoad{5302},
    kVectorStore{5303};
constexpr spv::Capability kUntypedPointers{4473}, kDescriptorHeap{5128}, kCooperativeVector{5394};
constexpr spv::BuiltIn kSamplerHeap{5122}, kResourceHeap{5123}, kHitTriangleVertexPositions{5335};

} // namespace spvrt::model::newer
