func.func @f(%x: memref<f32>) -> f32 {
  %last = affine.for %i = 0 to 2 iter_args(%old = %x) -> memref<f32> {
    %new = memref.alloc() : memref<f32>
    memref.copy %old, %new : memref<f32> to memref<f32>
    affine.yield %new : memref<f32>
  }
  %r = affine.load %last[] : memref<f32>
  return %r : f32
}
// pass | --lower-affine
// unknown | memref.alloc => memref.alloca | yields an alloca of its own body
