// A kernel in scf and arith: a while loop with carried values, an if with results, and a switch.
// Invocation i counts the steps until its point escapes, in 8.8 fixed point so that any device and
// the host agree, and writes the count and a colour class.
gpu.module @kernels {
  gpu.func @mandelbrot(%out: memref<64x2xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %zero = arith.constant 0 : i32
    %one = arith.constant 1 : i32
    %seven = arith.constant 7 : i32
    %eight = arith.constant 8 : i32
    %limit = arith.constant 50 : i32
    %left = arith.constant -512 : i32
    %pitch = arith.constant 10 : i32
    %ci = arith.constant 60 : i32
    %four = arith.constant 1024 : i32

    %id = gpu.thread_id x
    %i = arith.index_cast %id : index to i32
    %offset = arith.muli %i, %pitch : i32
    %cr = arith.addi %left, %offset : i32

    %end:5 = scf.while (%x = %zero, %y = %zero, %n = %zero) : (i32, i32, i32) -> (i32, i32, i32, i32, i32) {
      %xx = arith.muli %x, %x : i32
      %yy = arith.muli %y, %y : i32
      %x2 = arith.shrsi %xx, %eight : i32
      %y2 = arith.shrsi %yy, %eight : i32
      %norm = arith.addi %x2, %y2 : i32
      %near = arith.cmpi sle, %norm, %four : i32
      %early = arith.cmpi slt, %n, %limit : i32
      %more = arith.andi %near, %early : i1
      scf.condition(%more) %n, %x, %y, %x2, %y2 : i32, i32, i32, i32, i32
    } do {
    ^step(%n: i32, %x: i32, %y: i32, %x2: i32, %y2: i32):
      %difference = arith.subi %x2, %y2 : i32
      %re = arith.addi %difference, %cr : i32
      %xy = arith.muli %x, %y : i32
      %twice = arith.shrsi %xy, %seven : i32
      %im = arith.addi %twice, %ci : i32
      %next = arith.addi %n, %one : i32
      scf.yield %re, %im, %next : i32, i32, i32
    }

    %inside = arith.cmpi eq, %end#0, %limit : i32
    %class = scf.if %inside -> i32 {
      scf.yield %zero : i32
    } else {
      %steps = arith.index_cast %end#0 : i32 to index
      %band = scf.index_switch %steps -> i32
      case 1 { scf.yield %seven : i32 }
      case 4 { scf.yield %eight : i32 }
      default { scf.yield %one : i32 }
      scf.yield %band : i32
    }
    memref.store %end#0, %out[%id, %c0] : memref<64x2xi32>
    memref.store %class, %out[%id, %c1] : memref<64x2xi32>
    gpu.return
  }
}
