// A kernel for OpenCL has parameters in place of bindings, and OpenCL's extended instructions.
// RUN: spv-roundtrip export %s -o %t.spv && spirv-val %t.spv && spirv-dis %t.spv | FileCheck %s --implicit-check-not GLSL

// CHECK: OpEntryPoint Kernel
// CHECK: OpFunctionParameter %_ptr_CrossWorkgroup_float
// CHECK-DAG: OpExtInst %float {{.*}} exp2
// CHECK-DAG: OpExtInst %float {{.*}} trunc
// CHECK-DAG: OpExtInst %uint {{.*}} printf
module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.0, [Kernel, Addresses, Int8], []>, #spirv.resource_limits<>>} {
  gpu.module @m {
    memref.global "private" constant @table : memref<2xf32> = dense<[1.5, 2.5]>
    gpu.func @k(%data: memref<?xf32>, %fixed: memref<2xi32, #spirv.storage_class<CrossWorkgroup>>, %n: index)
        workgroup(%shared: memref<64xf32, #gpu.address_space<workgroup>>) kernel {
      %t = gpu.thread_id x
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %x = memref.load %data[%t] : memref<?xf32>
      memref.store %x, %shared[%t] : memref<64xf32, #gpu.address_space<workgroup>>
      gpu.barrier
      %table = memref.get_global @table : memref<2xf32>
      %sum = scf.for %i = %c0 to %n step %c1 iter_args(%so_far = %x) -> f32 {
        %y = memref.load %shared[%i] : memref<64xf32, #gpu.address_space<workgroup>>
        %weight = memref.load %table[%i] : memref<2xf32>
        %power = math.exp2 %y : f32
        %root = math.sqrt %power : f32
        %next = math.fma %root, %weight, %so_far : f32
        scf.yield %next : f32
      }
      %whole = math.trunc %sum : f32
      memref.store %whole, %data[%t] : memref<?xf32>
      %count = memref.load %fixed[%c1] : memref<2xi32, #spirv.storage_class<CrossWorkgroup>>
      %zeros = math.cttz %count : i32
      gpu.printf "has %d", %zeros : i32
      gpu.return
    }
  }
}
