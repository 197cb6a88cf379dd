// What cannot be lowered is an error at its place.
// RUN: spv-roundtrip-opt %s --spvx-lower-to-spirv --split-input-file --verify-diagnostics
// RUN: sed -n '1,/^}/p' %s > %t.mlir && not spv-roundtrip export %t.mlir -o %t.spv 2>&1 | FileCheck %s

gpu.module @kernels {
  gpu.func @parallel(%data: memref<4xi32>) kernel {
    %one = arith.constant 1 : i32
    // CHECK: .mlir:[[#@LINE+2]]:5: error: failed to legalize operation 'scf.forall'
    // expected-error@+1 {{'scf.forall': parallel loops must be mapped to invocations}}
    scf.forall (%i) in (4) {
      memref.store %one, %data[%i] : memref<4xi32>
    }
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @scan(%data: memref<8xf32>) kernel {
    %i = gpu.thread_id x
    %wide = vector.load %data[%i] : memref<8xf32>, vector<8xf32>
    %zero = arith.constant dense<0.0> : vector<f32>
    // expected-error@+1 {{'vector.scan' op cannot be taken apart}}
    %sums, %total = vector.scan <add>, %wide, %zero {inclusive = true, reduction_dim = 0} : vector<8xf32>, vector<f32>
    vector.store %sums, %data[%i] : memref<8xf32>, vector<8xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @small(%in: memref<64xf8E4M3FN>, %out: memref<64xf32>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %in[%i] : memref<64xf8E4M3FN>
    // expected-error@+1 {{'arith.extf' op cannot compute with floats of fewer than 16 bits}}
    %y = arith.extf %x : f8E4M3FN to f32
    memref.store %y, %out[%i] : memref<64xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @brain(%data: memref<64xf32>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %data[%i] : memref<64xf32>
    // expected-error@+1 {{'arith.truncf': bf16 needs the capability BFloat16TypeKHR}}
    %y = arith.truncf %x : f32 to bf16
    %z = arith.extf %y : bf16 to f32
    memref.store %z, %data[%i] : memref<64xf32>
    gpu.return
  }
}

// -----

gpu.module @kernels {
  gpu.func @long(%data: memref<64xi64>) kernel {
    %i = gpu.thread_id x
    %x = memref.load %data[%i] : memref<64xi64>
    // expected-error@+1 {{'arith.extsi': SPIR-V has no type for i128}}
    %y = arith.extsi %x : i64 to i128
    %square = arith.muli %y, %y : i128
    %z = arith.trunci %square : i128 to i64
    memref.store %z, %data[%i] : memref<64xi64>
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

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  func.func @sum(%x: i32) -> i32 {
    // expected-error@+1 {{'spirv.GroupNonUniformIAdd' needs the capability GroupNonUniformArithmetic}}
    %sum = gpu.subgroup_reduce add %x : (i32) -> i32
    return %sum : i32
  }
}

// -----

module attributes {spirv.target_env = #spirv.target_env<#spirv.vce<v1.3, [Shader], []>, #spirv.resource_limits<>>} {
  gpu.module @kernels {
    // expected-error@+1 {{'gpu.func': i64 needs the capability Int64, which the target lacks}}
    gpu.func @long(%data: memref<4xi64>) kernel {
      gpu.return
    }
  }
}

// -----

func.func @sine(%x: f64) -> f64 {
  // expected-error@+1 {{only for floats of up to 32 bits}}
  %y = math.sin %x : f64
  return %y : f64
}
