func.func @f(%x: memref<2xf32>, %y: memref<2xf32>, %v: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %tag = memref.alloc() : memref<2xi32>
  affine.for %i = 0 to 2 {
    memref.dma_start %x[%i], %y[%i], %c1, %tag[%c0] : memref<2xf32>, memref<2xf32>, memref<2xi32>
    memref.dma_wait %tag[%c0], %c1 : memref<2xi32>
  }
  return
}
// pass | affine.for %i = 0 to 2 => affine.parallel (%i) = (0) to (2) && %tag[%c0] => %tag[%i] && %tag[%c0] => %tag[%i]
// unknown | affine.for %i = 0 to 2 => affine.parallel (%i) = (0) to (2) | write one value
// unknown | %tag[%c0], %c1 => %tag[%c0], %c0 | another number of elements
// junk | memref.dma_wait => %old = memref.load %x[%i] : memref<2xf32> memref.store %v, %x[%i] : memref<2xf32> memref.store %old, %x[%i] : memref<2xf32> memref.dma_wait
// unknown | memref.dma_start %x[%i], %y[%i], %c1, %tag[%c0] : memref<2xf32>, => %h = memref.alloc() : memref<2xf16> memref.dma_start %x[%i], %h[%i], %c1, %tag[%c0] : memref<2xf32>, memref<2xf16>, memref<2xi32> memref.dma_wait %tag[%c0], %c1 : memref<2xi32> memref.dma_start %h[%i], %y[%i], %c1, %tag[%c0] : memref<2xf16>, | in a way that is not read
