func.func @f(%x: tensor<4xf32>, %y: tensor<2xf32>) -> tensor<?xf32> {
  %yes = arith.constant true
  %long = tensor.cast %x : tensor<4xf32> to tensor<?xf32>
  %short = tensor.cast %y : tensor<2xf32> to tensor<?xf32>
  %r = arith.select %yes, %long, %short : tensor<?xf32>
  return %r : tensor<?xf32>
}
// pass | return %r => return %long
// mismatch | %long, %short => %short, %long | has the shape 4 before and 2 after
// operands | select %yes, => addf | different shapes
