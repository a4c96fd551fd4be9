memref.global "private" @state : memref<f32> = dense<0.0>
func.func private @fill(memref<2xf32>, f32)
func.func private @peek(memref<2xf32> {bufferization.access = "read"}) -> f32
func.func @f(%x: memref<2xf32>, %v: f32) -> f32 {
  %t = memref.alloc() : memref<2xf32>
  %g = memref.get_global @state : memref<f32>
  affine.store %v, %g[] : memref<f32>
  call @fill(%t, %v) : (memref<2xf32>, f32) -> ()
  %a = affine.load %t[0] : memref<2xf32>
  %p = call @peek(%t) : (memref<2xf32>) -> f32
  %q = call @peek(%x) : (memref<2xf32>) -> f32
  %b = affine.load %t[0] : memref<2xf32>
  %s = arith.addf %p, %b : f32
  return %s : f32
}
// pass | addf %p, %b => addf %a, %p
// pass | {bufferization.access = "read"} =>
// pass | call @fill => affine.store %v, %t[1] : memref<2xf32> call @fill
// mismatch | addf %p => addf %q | call#2.result#0
// mismatch | %q = call @peek(%x) : (memref<2xf32>) -> f32 => | call#2 is of @peek before and is not made after
// mismatch | @peek(%x) => @peek(%t) | at call#2 (of @peek), operand#0[0]
// mismatch | affine.store %v, %g[] : memref<f32> => | at call#0 (of @fill), @state
// mismatch | %a = affine.load => affine.store %v, %t[0] : memref<2xf32> %a = affine.load | Before, it is call#0.operand#0[0]
// junk | %q = call @peek(%x) => %u = memref.alloc() : memref<2xf32> %q = call @peek(%u)
// unknown | call @fill(%t, %v) : (memref<2xf32>, f32) -> () => affine.parallel (%i) = (0) to (1) { func.call @fill(%t, %v) : (memref<2xf32>, f32) -> () } | no stated order
