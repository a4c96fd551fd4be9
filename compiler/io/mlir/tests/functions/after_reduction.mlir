func.func @f(%x: tensor<2x2xf32>, %start: tensor<f32>) -> f32 {
  %all = linalg.reduce { arith.addf } ins(%x : tensor<2x2xf32>) outs(%start : tensor<f32>) dimensions = [0, 1]
  %sum = tensor.extract %all[] : tensor<f32>
  %one = arith.constant 1.0 : f32
  %more = arith.addf %sum, %one : f32
  %back = arith.subf %more, %one : f32
  return %back : f32
}
// mismatch | return %back => return %sum
// may-round reals | return %back => return %sum
// reals | %all = linalg.reduce { arith.addf } ins(%x => %e = tensor.empty() : tensor<2x2xf32> %t = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0] %all = linalg.reduce { arith.addf } ins(%t
