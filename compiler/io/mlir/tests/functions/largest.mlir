func.func @f(%x: tensor<2x2xf32>, %start: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%x : tensor<2x2xf32>) outs(%start : tensor<f32>) dimensions = [0, 1] (%a: f32, %b: f32) {
    %m = arith.maximumf %a, %b : f32
    linalg.yield %m : f32
  }
  return %r : tensor<f32>
}
// mismatch | arith.maximumf => arith.maxnumf | NaN before
// pass | %r = linalg.reduce ins(%x => %e = tensor.empty() : tensor<2x2xf32> %t = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%e : tensor<2x2xf32>) permutation = [1, 0] %r = linalg.reduce ins(%t
