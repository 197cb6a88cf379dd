// Views, dynamic layouts, tables and masks, against upstream's own arithmetic on addresses.
// RUN: spv-roundtrip --strict --via llvm --require cpu_run %s
!window = memref<4x?xi32, strided<[32, 2], offset: ?>>
!placed = memref<64xi32, strided<[?], offset: ?>>
!shared = memref<64xi32, #gpu.address_space<workgroup>>
gpu.module @kernels {
  memref.global "private" constant @weights : memref<2x2xf32> = dense<[[0.5, -2.0], [4.0, 1.5]]>
  memref.global "private" constant @bytes : memref<4xi8> = dense_resource<bytes>
  memref.global "private" @tile : !shared = uninitialized

  gpu.func @dynamic(%out: memref<?x?xi32>, %in: memref<?x?xi32>) kernel
      attributes {known_block_size = array<i32: 8, 8, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %x = gpu.thread_id x
    %y = gpu.thread_id y
    %rows = memref.dim %out, %c0 : memref<?x?xi32>
    %columns = memref.dim %out, %c1 : memref<?x?xi32>
    %inRows = arith.cmpi ult, %y, %rows : index
    %inColumns = arith.cmpi ult, %x, %columns : index
    %inside = arith.andi %inRows, %inColumns : i1
    scf.if %inside {
      %v = memref.load %in[%x, %y] : memref<?x?xi32>
      memref.store %v, %out[%y, %x] : memref<?x?xi32>
    }
    gpu.return
  }

  gpu.func @placed(%out: memref<64xi32>, %in: !placed, %bias: i32) kernel {
    %t = gpu.thread_id x
    %v = memref.load %in[%t] : !placed
    %sum = arith.addi %v, %bias : i32
    memref.store %sum, %out[%t] : memref<64xi32>
    gpu.return
  }

  gpu.func @views(%out: memref<4x16xi32>, %given: memref<256xi32>) kernel {
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %t = gpu.thread_id x
    %in = memref.assume_alignment %given, 64 : memref<256xi32>
    %square = memref.expand_shape %in [[0, 1]] output_shape [8, 32] : memref<256xi32> into memref<8x32xi32>
    %place:2 = affine.delinearize_index %t into (4, 16) : index, index
    %row = arith.andi %t, %c3 : index
    %count = arith.addi %place#1, %c1 : index
    %window = memref.subview %square[%row, 1][4, %count][1, 2] : memref<8x32xi32> to !window
    %size = memref.dim %window, %c1 : !window
    %last = arith.subi %size, %c1 : index
    %a = memref.load %window[%place#0, %last] : !window
    %turned = memref.transpose %square (i, j) -> (j, i) : memref<8x32xi32> to memref<32x8xi32, strided<[1, 32]>>
    %b = memref.load %turned[%place#1, %row] : memref<32x8xi32, strided<[1, 32]>>
    %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %window : !window -> memref<i32>, index, index, index, index, index
    %again = memref.reinterpret_cast %base to offset: [%offset], sizes: [64], strides: [%strides#1] : memref<i32> to !placed
    %c = memref.load %again[%row] : !placed
    %ab = arith.subi %a, %b : i32
    %abc = arith.muli %ab, %c : i32
    %flat = memref.collapse_shape %out [[0, 1]] : memref<4x16xi32> into memref<64xi32>
    %any = memref.cast %flat : memref<64xi32> to memref<?xi32>
    %back = affine.linearize_index [%place#1, %place#0] by (16, 4) : index
    %old = memref.atomic_rmw addi %abc, %any[%back] : (i32, memref<?xi32>) -> i32
    gpu.return
  }

  gpu.func @globals(%out: memref<64xf32>) kernel {
    %t = gpu.thread_id x
    %place:3 = affine.delinearize_index %t into (16, 2, 2) : index, index, index
    %weights = memref.get_global @weights : memref<2x2xf32>
    %bytes = memref.get_global @bytes : memref<4xi8>
    %tile = memref.get_global @tile : !shared
    %k = affine.apply affine_map<(t) -> (t floordiv 16)>(%t)
    %byte = memref.load %bytes[%k] : memref<4xi8>
    %word = arith.extsi %byte : i8 to i32
    memref.store %word, %tile[%t] : !shared
    gpu.barrier
    %other = affine.load %tile[63 - symbol(%t)] : !shared
    %real = arith.sitofp %other : i32 to f32
    %weight = memref.load %weights[%place#1, %place#2] : memref<2x2xf32>
    %product = arith.mulf %real, %weight : f32
    memref.store %product, %out[%t] : memref<64xf32>
    gpu.return
  }

  gpu.func @masks(%out: memref<64x8x6xi32>, %in: memref<70x5xi32>) kernel {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %c5 = arith.constant 5 : index
    %c6 = arith.constant 6 : index
    %c7 = arith.constant 7 : index
    %pad = arith.constant -9 : i32
    %pads = arith.constant dense<-7> : vector<6xi32>
    %offsets = arith.constant dense<[4, 0, 2, 2, 1, 3]> : vector<6xi32>
    %t = gpu.thread_id x
    %n = arith.andi %t, %c7 : index
    %few = arith.minui %n, %c5 : index
    %mask = vector.create_mask %n : vector<6xi1>
    %short = vector.create_mask %few : vector<6xi1>
    %plane = vector.create_mask %n, %c2 : vector<6x3xi1>

    %a = vector.transfer_read %in[%t, %c1], %pad, %mask : memref<70x5xi32>, vector<6xi32>
    vector.store %a, %out[%t, %c0, %c0] : memref<64x8x6xi32>, vector<6xi32>
    %turned = vector.mask %plane {
      vector.transfer_read %in[%t, %c1], %pad {permutation_map = affine_map<(i, j) -> (j, i)>}
          : memref<70x5xi32>, vector<3x6xi32>
    } : vector<6x3xi1> -> vector<3x6xi32>
    %corner = vector.constant_mask [3, 4] : vector<3x6xi1>
    vector.transfer_write %turned, %out[%t, %c1, %c0], %corner : vector<3x6xi32>, memref<64x8x6xi32>
    %b = vector.maskedload %in[%t, %c0], %short, %pads : memref<70x5xi32>, vector<6xi1>, vector<6xi32> into vector<6xi32>
    vector.maskedstore %out[%t, %c4, %c0], %mask, %b : memref<64x8x6xi32>, vector<6xi1>, vector<6xi32>
    %g = vector.gather %in[%t, %c0][%offsets], %mask, %pads
        : memref<70x5xi32>, vector<6xi32>, vector<6xi1>, vector<6xi32> into vector<6xi32>
    %odd = arith.trunci %g : vector<6xi32> to vector<6xi1>
    vector.compressstore %out[%t, %c5, %c0], %odd, %g : memref<64x8x6xi32>, vector<6xi1>, vector<6xi32>
    %same = vector.transfer_read %in[%t, %c3], %pad {in_bounds = [true], permutation_map = affine_map<(i, j) -> (0)>}
        : memref<70x5xi32>, vector<6xi32>
    vector.store %same, %out[%t, %c6, %c0] : memref<64x8x6xi32>, vector<6xi32>
    %most = vector.mask %mask { vector.reduction <maxsi>, %g : vector<6xi32> into i32 } : vector<6xi1> -> i32
    memref.store %most, %out[%t, %c7, %c0] : memref<64x8x6xi32>
    gpu.return
  }

  gpu.func @nibbles(%out: memref<64x8xi32>, %in: memref<64xi32>) kernel {
    %c0 = arith.constant 0 : index
    %t = gpu.thread_id x
    %word = vector.load %in[%t] : memref<64xi32>, vector<1xi32>
    %nibbles = vector.bitcast %word : vector<1xi32> to vector<8xi4>
    %wide = arith.extsi %nibbles : vector<8xi4> to vector<8xi32>
    vector.store %wide, %out[%t, %c0] : memref<64x8xi32>, vector<8xi32>
    gpu.return
  }

  gpu.func @scaled(%out: memref<64xf32>, %in: memref<64xf16>) kernel {
    %t = gpu.thread_id x
    %scale = arith.constant 5.0 : f32
    %x = memref.load %in[%t] : memref<64xf16>
    %y = arith.scaling_extf %x, %scale : f16, f32 to f32
    memref.store %y, %out[%t] : memref<64xf32>
    gpu.return
  }
}

{-#
  dialect_resources: { builtin: { bytes: "0x0100000003FE7F80" } }
#-}
