func.func private @count(i32)
func.func private @put(memref<2xf32> {bufferization.access = "write"})
func.func @f(%x: memref<2xf32>, %v: f32) -> f32 {
  %n = arith.constant -1 : i32
  call @count(%n) : (i32) -> ()
  affine.store %v, %x[0] : memref<2xf32>
  call @put(%x) : (memref<2xf32>) -> ()
  %r = math.tanh %v : f32
  return %r : f32
}
// pass | --lower-affine
// unknown | @count(i32) => @count(i64) && -1 : i32 => -1 : i64 && (i32) -> => (i64) -> | another type than before
// unknown | @put(memref<2xf32> => @put(memref<2xf32, 1> && call @put(%x) : (memref<2xf32>) => %m = memref.memory_space_cast %x : memref<2xf32> to memref<2xf32, 1> call @put(%m) : (memref<2xf32, 1>) | another type than before
// mismatch | affine.store %v, %x[0] : memref<2xf32> => | at call#1 (of @put), operand#0[0]
// unknown | --convert-math-to-libm | llvm.readnone
