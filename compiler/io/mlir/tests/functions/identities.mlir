func.func @f(%x: f32, %y: f32) -> (f32, f32, f32) {
  %low = arith.constant 0xFF800000 : f32
  %p = arith.negf %x : f32
  %q = arith.negf %y : f32
  %r = arith.divf %p, %q : f32
  %s = arith.negf %p : f32
  %m = arith.maximumf %s, %low : f32
  %h = arith.truncf %y : f32 to f16
  %w = arith.extf %h : f16 to f32
  return %r, %m, %w : f32, f32, f32
}
// pass | --canonicalize
// mismatch | divf %p, %q => divf %x, %q | result#0
// mismatch | maximumf => minimumf | result#1
// mismatch | maximumf => maxnumf | result#1 is NaN before and -inf after
// mismatch | %m, %w : => %m, %y : | result#2
