func.func @f(%x: memref<f32>) {
  %t = memref.alloc() : memref<1xf32>
  affine.for %i = 0 to 1 {
  }
  return
}
// unknown | to 1 => to 1000000000000 | affine.for at line 3 runs past the limit
// unknown | <1xf32> => <1000000000000xf32> | memref.alloc at line 2 takes memory past the limit
// unknown | affine.for %i = 0 to 1 { => %m = memref.alloc() : memref<2000xi32> %c0 = arith.constant 0 : index %c1 = arith.constant 1 : index affine.for %i = 0 to 2000 { memref.dma_start %x[], %t[%c0], %c1, %m[%i] : memref<f32>, memref<1xf32>, memref<2000xi32> | 1000 transfers at once
// pass | return => %e = tensor.empty() : tensor<0xf32> %r = affine.for %j = 0 to 300000 iter_args(%a = %e) -> tensor<0xf32> { %m = bufferization.to_buffer %a : tensor<0xf32> to memref<0xf32> %b = bufferization.to_tensor %m : memref<0xf32> to tensor<0xf32> affine.yield %b : tensor<0xf32> } return
// first | %x: memref<f32> =>
// unknown | | no function has an output
