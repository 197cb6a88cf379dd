// A kernel as people write it: with host code, a helper, attributions, an atomic and overflow flags.
// RUN: spv-roundtrip --strict %s | FileCheck %s
// CHECK: {{^}} run pass
module attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func @mix(%x: i32, %y: i32) -> i32 {
      %rest = arith.remsi %x, %y : i32
      %share = arith.ceildivsi %x, %y : i32
      %sum = arith.addi %rest, %share overflow<nsw> : i32
      return %sum : i32
    }
    gpu.func @kernel(%data: memref<65xi32>)
        workgroup(%tile: memref<64xi32, #gpu.address_space<workgroup>>)
        private(%own: memref<1xi32, #gpu.address_space<private>>) kernel {
      %c0 = arith.constant 0 : index
      %c64 = arith.constant 64 : index
      %three = arith.constant 3 : i32
      %i = gpu.thread_id x
      %x = arith.index_cast %i : index to i32
      memref.store %x, %own[%c0] : memref<1xi32, #gpu.address_space<private>>
      %y = memref.load %own[%c0] : memref<1xi32, #gpu.address_space<private>>
      memref.store %y, %tile[%i] : memref<64xi32, #gpu.address_space<workgroup>>
      gpu.barrier
      %z = memref.load %tile[%i] : memref<64xi32, #gpu.address_space<workgroup>>
      %mixed = func.call @mix(%z, %three) : (i32, i32) -> i32
      memref.store %mixed, %data[%i] : memref<65xi32>
      %old = memref.atomic_rmw addi %mixed, %data[%c64] : (i32, memref<65xi32>) -> i32
      gpu.return
    }
  }
  func.func @host(%data: memref<65xi32>, %n: index) {
    gpu.launch_func @kernels::@kernel blocks in (%n, %n, %n) threads in (%n, %n, %n) args(%data : memref<65xi32>)
    return
  }
}
