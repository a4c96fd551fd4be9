func.func @f(%x: f32, %y: f32, %h: f16) -> (f32, f32, f16) {
  %zero = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32
  %tenth = arith.constant 0.1 : f16
  %a = arith.addf %x, %zero : f32
  %b = arith.mulf %a, %one : f32
  %c = arith.addf %b, %y : f32
  %d = arith.subf %c, %x : f32
  %k = arith.mulf %tenth, %tenth : f16
  %w = arith.extf %h : f16 to f32
  %n = arith.truncf %w : f32 to f16
  %m = arith.addf %n, %k : f16
  return %b, %d, %m : f32, f32, f16
}
// pass | --canonicalize
// pass | addf %b, %y => addf %y, %b
// mismatch | -0.0 => 0.0 | result#0 is -0 before and 0 after
// mismatch | addf %x, %zero => subf %x, %zero | result#0 is -0 before and 0 after
// mismatch | mulf %a, %one => divf %one, %a | result#0
// mismatch | subf %c, %x => subf %x, %c | result#1
// mismatch | 0.1 : f16 => 0.1001 : f16 | result#2
// mismatch | return %b, %d => return %b, %y | After, it is %arg1
// may-round reals | return %b, %d => return %b, %y
// may-round mismatch | subf %c, %x => subf %c, %y | with nothing rounded, result#1 is
// may-round narrowing | return %b => %p = arith.truncf %b : f32 to f16 %q = arith.extf %p : f16 to f32 return %q | on its way to result#0, a value
// unknown | arith.subf => arith.remf | arith.remf at line 8
// unknown | %w : f32 to f16 => %w upward : f32 to f16 | roundingmode
// unknown | %h : f16 to f32 => %h : f16 to f64 && %w : f32 to => %w : f64 to | the type f64
// unknown | %b, %y : => %b, %y fastmath<nnan> : | fastmath
// first | %b, %y : => %b, %y fastmath<fast> :
// pass | fastmath<fast> =>
// unknown | return %b, %d => return %b, %y | --may-round allows that
// mismatch | subf %c, %x => subf %c, %y | result#1
// tool | mlir-opt-19
// first | fastmath<fast> =>
// pass | --canonicalize
