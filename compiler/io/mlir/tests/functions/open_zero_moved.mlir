func.func @f(%a: f32, %b: f32, %c: f32) -> f32 {
  %open = arith.maxnumf %a, %b : f32
  %no_a = arith.cmpf uno, %a, %a : f32
  %no_c = arith.cmpf uno, %c, %c : f32
  %both = arith.maximumf %a, %c : f32
  %one = arith.select %no_c, %a, %both : f32
  %exact = arith.select %no_a, %c, %one : f32
  %less = arith.cmpf olt, %b, %c : f32
  %r = arith.select %less, %open, %exact : f32
  return %r : f32
}
// pass | %no_c, %a, %both => %has_c, %both, %a && %no_c = arith.cmpf uno => %has_c = arith.cmpf ord
// unknown | arith.select %no_a, %c, %one => arith.maxnumf %a, %c | a new maxnumf
