// A kernel in scf, vector, math and memref: a loop that carries a 2x4 tile and an 8-vector.
// Invocation i loops i % 4 times, so a quarter of them get the initial values back. All numbers are
// small multiples of 1/8, which makes every result exact.
gpu.module @kernels {
  gpu.func @tile_power(%out: memref<64x3x4xf32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c4 = arith.constant 4 : index
    %start = arith.constant dense<[[1.0, -2.0, 3.0, -4.0], [5.0, -6.0, 7.0, -8.0]]> : vector<2x4xf32>
    %half = arith.constant dense<0.5> : vector<2x4xf32>

    %id = gpu.thread_id x
    %i = arith.index_cast %id : index to i32
    %x = arith.sitofp %i : i32 to f32
    %shift = vector.broadcast %x : f32 to vector<2x4xf32>
    %ones = arith.constant dense<1.0> : vector<8xf32>
    %trips = arith.remui %id, %c4 : index

    %tile, %sums = scf.for %k = %c0 to %trips step %c1 iter_args(%t = %start, %s = %ones)
        -> (vector<2x4xf32>, vector<8xf32>) {
      %scaled = arith.mulf %t, %half : vector<2x4xf32>
      %moved = arith.subf %scaled, %shift : vector<2x4xf32>
      %size = math.absf %moved : vector<2x4xf32>
      %flat = vector.shape_cast %size : vector<2x4xf32> to vector<8xf32>
      %total = arith.addf %s, %flat : vector<8xf32>
      scf.yield %moved, %total : vector<2x4xf32>, vector<8xf32>
    }

    vector.store %tile, %out[%id, %c0, %c0] : memref<64x3x4xf32>, vector<2x4xf32>
    %sum = vector.reduction <add>, %sums : vector<8xf32> into f32
    %row = vector.broadcast %sum : f32 to vector<4xf32>
    vector.store %row, %out[%id, %c2, %c0] : memref<64x3x4xf32>, vector<4xf32>
    gpu.return
  }
}
