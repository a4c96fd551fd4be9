func.func @f(%x: memref<1xf32>, %t: tensor<1xf32>, %v: f32) -> tensor<1xf32> {
  %low = arith.constant 0 : i8
  %high = arith.constant 127 : i8
  %step = arith.constant 1 : i8
  scf.for %i = %low to %high step %step : i8 {
    affine.store %v, %x[0] : memref<1xf32>
  }
  %n = arith.negf %t : tensor<1xf32>
  return %n : tensor<1xf32>
}
// pass | constant 1 : => constant 127 :
// unknown | constant 1 : => constant 100 : | overflows its counter
// unknown | return => %m = memref.alloca() : memref<i8> %j = memref.load %m[] : memref<i8> %q = arith.divui %high, %j : i8 return | may divide by zero
// unknown | return => bufferization.dealloc_tensor %n : tensor<1xf32> return | is not read
// unknown | return => %m = arith.constant dense<1.0> : memref<1xf32> memref.copy %x, %m : memref<1xf32> to memref<1xf32> return | constant memref
// unknown | return => %c = arith.cmpf olt, %v, %v fastmath<nnan> : f32 scf.if %c { affine.store %v, %x[0] : memref<1xf32> } return | is not poison
// unknown | return => affine.parallel (%i) = (0) to (2) { affine.store %v, %x[0] : memref<1xf32> } return | write one value
