func.func @f(%x: memref<2x4xf32>, %y: memref<2x2xf32, 1>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %tag = memref.alloc() : memref<1xi32>
  %t = memref.alloc() : memref<2x2xf32, 1>
  memref.dma_start %x[%c0, %c2], %t[%c0, %c0], %c4, %tag[%c0], %c4, %c2 : memref<2x4xf32>, memref<2x2xf32, 1>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c4 : memref<1xi32>
  memref.copy %t, %y : memref<2x2xf32, 1> to memref<2x2xf32, 1>
  return
}
// pass | memref.copy %t, %y : memref<2x2xf32, 1> => %s = memref.subview %x[0, 2] [2, 2] [1, 1] : memref<2x4xf32> to memref<2x2xf32, strided<[4, 1], offset: 2>> memref.copy %s, %y : memref<2x2xf32, strided<[4, 1], offset: 2>>
// junk | memref.dma_wait %tag[%c0], %c4 : memref<1xi32> => && return => memref.dma_wait %tag[%c0], %c4 : memref<1xi32> return
