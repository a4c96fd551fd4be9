func.func private @tell(f32)
func.func @f(%x: memref<3xf32>, %y: memref<3xf32>, %a: tensor<2xf32>, %b: tensor<2xf32>) -> (f32, tensor<2xf32>) {
  %zero = arith.constant 0.0 : f32
  %t = memref.alloc() : memref<f32>
  affine.for %i = 0 to 3 {
    %v = affine.load %x[%i] : memref<3xf32>
    %c = arith.cmpf ogt, %v, %zero : f32
    scf.if %c {
      %n = arith.negf %v : f32
      memref.store %n, %t[] : memref<f32>
      %w = memref.load %y[%i] : memref<3xf32>
      %d = arith.cmpf olt, %w, %v : f32
      scf.if %d { memref.store %w, %t[] : memref<f32> }
    } else {
      %old = memref.load %y[%i] : memref<3xf32>
      memref.store %old, %t[] : memref<f32>
    }
    %r = memref.load %t[] : memref<f32>
    affine.store %r, %y[%i] : memref<3xf32>
  }
  %p = affine.load %x[0] : memref<3xf32>
  %e = arith.cmpf olt, %p, %zero : f32
  %s:2 = scf.if %e -> (f32, tensor<2xf32>) {
    scf.yield %zero, %a : f32, tensor<2xf32>
  } else {
    scf.yield %p, %b : f32, tensor<2xf32>
  }
  return %s#0, %s#1 : f32, tensor<2xf32>
}
// pass | --canonicalize
// pass | --lower-affine
// pass | affine.store %r, => %u = affine.load %y[%i] : memref<3xf32> %k = arith.cmpf olt, %u, %v : f32 %m = arith.negf %v : f32 %j = arith.select %k, %u, %m : f32 %o = arith.select %c, %j, %u : f32 affine.store %o,
// mismatch | store %old => store %v | %arg1[
// mismatch | store %w => store %v | %arg1[
// mismatch | %zero, %a => %zero, %b | result#1[
// unknown | memref.store %n, %t[] : memref<f32> => | on one side of a branch on data
// unknown | %n = arith => memref.dealloc %t : memref<f32> %n = arith | memref.dealloc at line 9 is under a condition
// unknown | %n = arith => func.call @tell(%v) : (f32) -> () %n = arith | func.call at line 9 is under a condition
// unknown | %n = arith => %z = affine.load %x[3] : memref<3xf32> %n = arith | reaches [3] of the shape 3, under a condition
