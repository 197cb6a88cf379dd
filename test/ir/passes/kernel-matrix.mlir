// A loop carries a cooperative matrix, whose type comes from its converted initial value.
// REQUIRES: pinned-deps
// RUN: spv-roundtrip export %s | spirv-dis - | FileCheck %s

// CHECK: OpMemoryModel Logical Vulkan
// CHECK: %[[SUM:.*]] = OpTypeCooperativeMatrixKHR %float %uint_3 %uint_8 %uint_8 %uint_2
// CHECK: OpPhi %[[SUM]]
// CHECK: OpCooperativeMatrixMulAddKHR %[[SUM]]
!A = !gpu.mma_matrix<8x8xf16, "AOp">
!B = !gpu.mma_matrix<8x8xf16, "BOp">
!C = !gpu.mma_matrix<8x8xf32, "COp">
gpu.module @kernels {
  gpu.func @product(%in: memref<8x32xf16>, %out: memref<8x8xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c8 = arith.constant 8 : index
    %c32 = arith.constant 32 : index
    %zero = arith.constant 0.0 : f32
    %start = gpu.subgroup_mma_constant_matrix %zero : !C
    %total = scf.for %k = %c0 to %c32 step %c8 iter_args(%sum = %start) -> !C {
      %a = gpu.subgroup_mma_load_matrix %in[%c0, %k] {leadDimension = 32 : index} : memref<8x32xf16> -> !A
      %b = gpu.subgroup_mma_load_matrix %in[%c0, %k] {leadDimension = 32 : index} : memref<8x32xf16> -> !B
      %next = gpu.subgroup_mma_compute %a, %b, %sum : !A, !B -> !C
      scf.yield %next : !C
    }
    gpu.subgroup_mma_store_matrix %total, %out[%c0, %c0] {leadDimension = 8 : index} : !C, memref<8x8xf32>
    gpu.return
  }
}
