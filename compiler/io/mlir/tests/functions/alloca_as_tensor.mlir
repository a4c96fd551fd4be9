func.func @f(%t: tensor<f32>, %x: f32) -> f32 {
  %r = affine.for %i = 0 to 2 iter_args(%last = %t) -> tensor<f32> {
    %m = memref.alloc() : memref<f32>
    memref.store %x, %m[] : memref<f32>
    %next = bufferization.to_tensor %m restrict : memref<f32> to tensor<f32>
    affine.yield %next : tensor<f32>
  }
  %y = tensor.extract %r[] : tensor<f32>
  return %y : f32
}
// pass | --lower-affine
// unknown | memref.alloc() => memref.alloca() | yields an alloca
