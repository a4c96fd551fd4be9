// Every element differs in form, and in the second verdict only the last in value.
func.func @f(%x: tensor<20xf16>, %v: f16) -> tensor<20xf16> {
  %c19 = arith.constant 19 : index
  %two = arith.constant dense<2.0> : tensor<20xf16>
  %r = arith.addf %x, %x : tensor<20xf16>
  %s = tensor.insert %v into %r[%c19] : tensor<20xf16>
  return %r : tensor<20xf16>
}
// pass | addf %x, %x => mulf %x, %two
// mismatch | addf %x, %x => mulf %x, %two && return %r => return %s | result#0[19]
