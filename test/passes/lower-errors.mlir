// What cannot be lowered is an error at its place.
// RUN: spv-roundtrip-opt %s --spvx-lower-to-spirv --split-input-file --verify-diagnostics
// RUN: sed -n '1,/^}/p' %s > %t.mlir && not spv-roundtrip export %t.mlir -o %t.spv 2>&1 | FileCheck %s

gpu.module @kernels {
  gpu.func @parallel(%data: memref<4xi32>) kernel {
    %one = arith.constant 1 : i32
    // CHECK: .mlir:[[#@LINE+2]]:5: error: failed to legalize operation 'scf.forall'
    // expected-error@+1 {{failed to legalize operation 'scf.forall'}}
    scf.forall (%i) in (4) {
      memref.store %one, %data[%i] : memref<4xi32>
    }
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @dynamic(%data: memref<8xf32>) kernel {
    %i = gpu.thread_id x
    %wide = vector.load %data[%i] : memref<8xf32>, vector<8xf32>
    // expected-error@+1 {{'vector.shuffle' op cannot be taken apart}}
    %mixed = vector.shuffle %wide, %wide [0, 9] : vector<8xf32>, vector<8xf32>
    vector.store %mixed, %data[%i] : memref<8xf32>, vector<2xf32>
    gpu.return
  }
}
