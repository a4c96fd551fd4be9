!any = memref<2xf32, strided<[?]>>
func.func @f(%x: memref<2xf32>, %y: memref<1xf32>) -> !any {
  %v = affine.load %x[1] : memref<2xf32>
  %r = memref.alloc() : memref<2xf32>
  linalg.fill ins(%v : f32) outs(%r : memref<2xf32>)
  %c0 = arith.constant 0 : index
  %twice = memref.reinterpret_cast %y to offset: [0], sizes: [2], strides: [%c0] : memref<1xf32> to !any
  affine.store %v, %y[0] : memref<1xf32>
  %result = memref.cast %r : memref<2xf32> to !any
  return %result : !any
}
// pass | %result = => memref.copy %twice, %r : !any to memref<2xf32> %result =
// unknown | affine.store %v, %y[0] : memref<1xf32> => memref.copy %x, %twice : memref<2xf32> to !any | elements that share memory
// unknown | affine.store %v, %y[0] : memref<1xf32> => linalg.copy ins(%x : memref<2xf32>) outs(%twice : !any) | elements that share memory
// unknown | memref.cast %r => memref.reinterpret_cast %r to offset: [0], sizes: [2], strides: [%c0] | shares memory
