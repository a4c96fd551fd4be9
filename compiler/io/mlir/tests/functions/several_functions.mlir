func.func private @twice(%x: f32) -> f32 {
  %r = arith.addf %x, %x : f32
  return %r : f32
}
func.func @f(%x: f32) -> f32 {
  %r = call @twice(%x) : (f32) -> f32
  return %r : f32
}
func.func @g(%x: tensor<2xf16>, %y: f32) -> tensor<2xf16> {
  %n = arith.negf %x : tensor<2xf16>
  return %n : tensor<2xf16>
}
// pass | --inline
// mismatch | addf => mulf | In @f, result#0
// mismatch | arith.negf => math.absf && arith.addf => arith.remf | In @g, result#0[
// interface | @g => @h | @g is gone
// interface | func.func @g => func.func private @g | @g is no longer public
// interface | %y: f32 => %y: f16 | %arg1 has the type f32 before and f16 after
// unknown | , %y: f32 => | gained or lost
// unknown | call @twice => call @f | is recursive
// first | %y: f32 => %y: tensor<?xf32>
// unknown | --inline | func.func at line 9 takes the dynamic shape tensor<?xf32>
// first | %y: tensor<?xf32> => %y: index
// unknown | --inline | takes the type index
