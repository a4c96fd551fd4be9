func.func @f(%x: memref<2x2xf32>) {
  %t = memref.alloca() : memref<2x2xf32>
  memref.copy %x, %t : memref<2x2xf32> to memref<2x2xf32>
  linalg.transpose ins(%t : memref<2x2xf32>) outs(%x : memref<2x2xf32>) permutation = [1, 0]
  linalg.negf ins(%x : memref<2x2xf32>) outs(%x : memref<2x2xf32>)
  return
}
// pass | --convert-linalg-to-parallel-loops
// mismatch | ins(%t => ins(%x
// first | ins(%t => ins(%x
// unknown | --convert-linalg-to-loops | a source overlaps its destination
