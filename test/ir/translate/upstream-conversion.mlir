// What upstream's own lowering of a kernel produces can be exported.
// RUN: mlir-opt %s --convert-gpu-to-spirv --spirv-lower-abi-attrs --spirv-update-vce \
// RUN:   | spv-roundtrip export - | spirv-dis - | FileCheck %s

// CHECK: OpEntryPoint GLCompute %scale "scale"
// CHECK: OpLoopMerge
// CHECK: OpFMul
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    gpu.func @scale(%data: memref<64xf32, #spirv.storage_class<StorageBuffer>>) kernel
        attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [64, 1, 1]>} {
      %i = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      scf.for %k = %c0 to %i step %c1 {
        %x = memref.load %data[%i] : memref<64xf32, #spirv.storage_class<StorageBuffer>>
        %y = arith.mulf %x, %x : f32
        memref.store %y, %data[%i] : memref<64xf32, #spirv.storage_class<StorageBuffer>>
      }
      gpu.return
    }
  }
}
