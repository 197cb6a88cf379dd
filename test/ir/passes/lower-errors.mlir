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
    // expected-error@+1 {{'vector.bitcast' op cannot be taken apart}}
    %halves = vector.bitcast %wide : vector<8xf32> to vector<16xi16>
    %mixed = vector.shuffle %wide, %wide [0, 9] : vector<8xf32>, vector<8xf32>
    %half = vector.extract %halves[1] : i16 from vector<16xi16>
    %j = arith.index_cast %half : i16 to index
    vector.store %mixed, %data[%j] : memref<8xf32>, vector<2xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @whole(%data: memref<64xi32>) kernel {
    %i = gpu.thread_id x
    %own = memref.load %data[%i] : memref<64xi32>
    // expected-error@+1 {{Vulkan has collective operations only for subgroups}}
    %sum = gpu.all_reduce add %own {} : (i32) -> i32
    memref.store %sum, %data[%i] : memref<64xi32>
    gpu.return
  }
}
