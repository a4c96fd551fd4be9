func.func @f(%x: memref<2xf32>, %t: tensor<2xf32>, %v: f32) -> (f32, memref<2xf32>) {
  %copy = memref.alloc() : memref<2xf32> memref.copy %x, %copy : memref<2xf32> to memref<2xf32>
  affine.store %v, %copy[0] : memref<2xf32>
  %r = affine.load %copy[1] : memref<2xf32>
  %lent = bufferization.to_buffer %t : tensor<2xf32> to memref<2xf32>
  %own = bufferization.clone %lent : memref<2xf32> to memref<2xf32>
  return %r, %own : f32, memref<2xf32>
}
// pass | --lower-affine
// unknown | %r, %own => %r, %lent | result#1 is now the buffer of a tensor
// unknown | memref.alloc() : memref<2xf32> memref.copy %x, %copy => bufferization.clone %x | clone is written
// first | memref.alloc() : memref<2xf32> memref.copy %x, %copy => bufferization.clone %x
// unknown | %copy[0] => %x[0] | clone is written
