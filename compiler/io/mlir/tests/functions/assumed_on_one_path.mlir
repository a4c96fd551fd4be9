func.func @f(%m: memref<f32>, %x: f32, %y: f32) -> f32 {
  %c = arith.cmpf olt, %x, %y : f32
  scf.if %c {
    %a = memref.assume_alignment %m, 64 : memref<f32>
  }
  return %x : f32
}
// pass | %m, 64 => %m, 32
// unknown | return => %b = memref.assume_alignment %m, 64 : memref<f32> return | newly assumed
// unknown | olt => ogt | newly assumed
// first | return => %b = memref.assume_alignment %m, 64 : memref<f32> return
// pass | olt => ogt
