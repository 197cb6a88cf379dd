// Each SCF op becomes a selection or a loop that carries values as block arguments.
// RUN: spv-roundtrip-opt %s --spvx-lower-to-spirv | FileCheck %s
// RUN: spv-roundtrip export %s -o %t.spv

gpu.module @kernels {
  // CHECK-LABEL: spirv.func @forms
  // CHECK-NOT: spirv.Variable
  gpu.func @forms(%data: memref<?xi32>, %wide: memref<2x4xf32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %one = arith.constant 1 : i32
    %x = memref.load %data[%c0] : memref<?xi32>
    %n = arith.index_cast %x : i32 to index

    // With no trip, the header passes the initial value straight to the merge block.
    // CHECK: spirv.mlir.loop -> !spirv.array<8 x f32> {
    // CHECK: ^[[HEADER:.*]](%[[I:.*]]: i32, %[[TILE:.*]]: !spirv.array<8 x f32>):
    // CHECK-NEXT: %[[MORE:.*]] = spirv.SLessThan %[[I]]
    // CHECK-NEXT: spirv.BranchConditional %[[MORE]], ^{{.*}}, ^[[OUT:.*]](%[[TILE]] : !spirv.array<8 x f32>)
    // CHECK-COUNT-8: spirv.FMul
    // CHECK: spirv.Branch ^[[HEADER]]
    // CHECK-NEXT: ^[[OUT]](%[[LAST:.*]]: !spirv.array<8 x f32>):
    // CHECK-NEXT: spirv.mlir.merge %[[LAST]]
    %start = vector.load %wide[%c0, %c0] : memref<2x4xf32>, vector<2x4xf32>
    %tile = scf.for %i = %c0 to %n step %c1 iter_args(%t = %start) -> vector<2x4xf32> {
      %square = arith.mulf %t, %t : vector<2x4xf32>
      scf.yield %square : vector<2x4xf32>
    }
    %turned = vector.transpose %tile, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
    %column = vector.extract %turned[3] : vector<2xf32> from vector<4x2xf32>
    vector.store %column, %wide[%c0, %c0] : memref<2x4xf32>, vector<2xf32>

    // CHECK: spirv.mlir.loop -> i32 {
    // CHECK: spirv.ULessThan
    %counted = scf.for unsigned %i = %one to %x step %one iter_args(%sum = %x) -> i32 : i32 {
      %next = arith.addi %sum, %i : i32
      scf.yield %next : i32
    }

    // Two values swap.
    // CHECK: spirv.mlir.loop -> i32, i32 {
    // CHECK: ^{{.*}}(%[[A:.*]]: i32, %[[B:.*]]: i32):
    // CHECK-NEXT: spirv.UGreaterThan %[[A]], %[[B]]
    // CHECK-NEXT: spirv.BranchConditional {{.*}}(%[[B]], %[[A]] : i32, i32), {{.*}}(%[[B]], %[[A]] : i32, i32)
    %pair:2 = scf.while (%a = %counted, %b = %one) : (i32, i32) -> (i32, i32) {
      %larger = arith.cmpi ugt, %a, %b : i32
      scf.condition(%larger) %b, %a : i32, i32
    } do {
    ^body(%p: i32, %q: i32):
      scf.yield %p, %q : i32, i32
    }

    // CHECK: spirv.mlir.selection -> i32 {
    // CHECK-NEXT: spirv.Switch
    // CHECK-NEXT: default:
    // CHECK-NEXT: 2: ^
    // CHECK-NEXT: ]
    // CHECK: spirv.mlir.selection -> i32 {
    // CHECK-NEXT: spirv.BranchConditional
    %result = scf.index_switch %n -> i32
    case 2 {
      %same = arith.cmpi eq, %pair#0, %x : i32
      %chosen = scf.if %same -> i32 { scf.yield %one : i32 } else { scf.yield %pair#1 : i32 }
      scf.yield %chosen : i32
    }
    case 99999999999 { scf.yield %one : i32 }
    default { scf.yield %x : i32 }
    memref.store %result, %data[%c0] : memref<?xi32>
    gpu.return
  }
}
