// Each predicate is some of less, equal, greater and unordered.
func.func @f(%x: f32, %y: f32) -> f32 {
  %true = arith.constant true
  %l = arith.cmpf olt, %x, %y : f32
  %e = arith.cmpf oeq, %x, %y : f32
  %g = arith.cmpf olt, %y, %x : f32
  %le = arith.ori %l, %e : i1
  %ge = arith.ori %g, %e : i1
  %lg = arith.ori %l, %g : i1
  %lge = arith.ori %lg, %e : i1
  %u = arith.xori %lge, %true : i1
  %c = arith.cmpf oeq, %y, %x : f32
  %r = arith.uitofp %c : i1 to f32
  return %r : f32
}
// first | cmpf oeq, %y, %x => cmpf ogt, %x, %y
// pass | cmpf ogt, %x, %y : f32 => ori %g, %g : i1
// first | cmpf ogt, %x, %y => cmpf oge, %x, %y
// pass | cmpf oge, %x, %y : f32 => ori %ge, %ge : i1
// first | cmpf oge, %x, %y => cmpf ole, %x, %y
// pass | cmpf ole, %x, %y : f32 => ori %le, %le : i1
// first | cmpf ole, %x, %y => cmpf one, %x, %y
// pass | cmpf one, %x, %y : f32 => ori %lg, %lg : i1
// first | cmpf one, %x, %y => cmpf ord, %x, %y
// pass | cmpf ord, %x, %y : f32 => ori %lge, %lge : i1
// first | cmpf ord, %x, %y => cmpf ueq, %x, %y
// pass | cmpf ueq, %x, %y : f32 => ori %e, %u : i1
// first | cmpf ueq, %x, %y => cmpf ugt, %x, %y
// pass | cmpf ugt, %x, %y : f32 => ori %g, %u : i1
// first | cmpf ugt, %x, %y => cmpf uge, %x, %y
// pass | cmpf uge, %x, %y : f32 => ori %ge, %u : i1
// first | cmpf uge, %x, %y => cmpf ult, %x, %y
// pass | cmpf ult, %x, %y : f32 => ori %l, %u : i1
// first | cmpf ult, %x, %y => cmpf ule, %x, %y
// pass | cmpf ule, %x, %y : f32 => ori %le, %u : i1
// first | cmpf ule, %x, %y => cmpf une, %x, %y
// pass | cmpf une, %x, %y : f32 => ori %lg, %u : i1
// first | cmpf une, %x, %y => cmpf uno, %x, %y
// pass | cmpf uno, %x, %y : f32 => ori %u, %u : i1
// mismatch | cmpf uno => cmpf une
// unknown | arith.uitofp %c : i1 to f32 => arith.sitofp %c : i1 to f32 | takes a condition or an integer that depends on data
