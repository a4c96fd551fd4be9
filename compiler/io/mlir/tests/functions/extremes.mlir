func.func @f(%x: f32, %y: f32) -> f32 {
  %r = arith.maxnumf %x, %y : f32
  return %r : f32
}
// pass | %x, %y : => %y, %x :
// mismatch | maxnumf => maximumf | NaN after
// mismatch | maxnumf => minnumf
// unknown | --arith-expand | sign of a zero
// first | maxnumf => minimumf
// mismatch | minimumf => minnumf | NaN before
// mismatch | --arith-expand | 0 after
