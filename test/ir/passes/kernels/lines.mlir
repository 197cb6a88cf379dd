// After passes on a kernel, lines are still those of the user's file.
// RUN: not spv-roundtrip --no-glsl --opt mlir-opt --scf-passes 'convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce)' %s | FileCheck %s
module attributes {gpu.container_module, spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Shader], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>} {
  gpu.module @m {
    gpu.func @k(%data: memref<2xindex>) kernel attributes {spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [1, 1, 1]>} {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %trips = memref.load %data[%c0] : memref<2xindex>
      // Upstream leaves the result of a loop of no trips unwritten.
      // CHECK: fault, after {{.*}}lines.mlir:[[#@LINE+1]] | %r = scf.for
      %r = scf.for %i = %c0 to %trips step %c1 iter_args(%x = %c1) -> index {
        %twice = arith.addi %x, %x : index
        scf.yield %twice : index
      }
      memref.store %r, %data[%c1] : memref<2xindex>
      gpu.return
    }
  }
}
