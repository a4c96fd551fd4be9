memref.global "private" constant @ones : memref<2xf32> = dense<1.0>
memref.global "private" @log : memref<f32> = dense<0.0>
func.func @f(%x: f32) -> (f32, memref<0xf32>) {
  %none = memref.alloc() : memref<0xf32>
  %g = memref.get_global @log : memref<f32> affine.store %x, %g[] : memref<f32>
  return %x, %none : f32, memref<0xf32>
}
// memory | return => memref.dealloc %none : memref<0xf32> return | after its dealloc
// unknown | return => scf.forall (%i) = (9223372036854775806) to (9223372036854775807) step (2) {} return | overflows
// unknown | return => %k = memref.get_global @ones : memref<2xf32> %c = bufferization.clone %k : memref<2xf32> to memref<2xf32> affine.store %x, %c[0] : memref<2xf32> return | bufferization.clone
// pass | memref.global "private" @log : memref<f32> = dense<0.0> => && %g = memref.get_global @log : memref<f32> affine.store %x, %g[] : memref<f32> =>
// mismatch | affine.store %x, %g[] : memref<f32> => | @log
