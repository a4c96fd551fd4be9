func.func @f(%a: tensor<2x2xf32>, %p: f32, %q: f32, %init: tensor<f32>) -> tensor<f32> {
  %r = linalg.reduce ins(%a : tensor<2x2xf32>) outs(%init : tensor<f32>) dimensions = [0, 1] (%x: f32, %most: f32) {
    %s = arith.addf %x, %p : f32
    %t = arith.addf %s, %q : f32
    %m = arith.maximumf %most, %t : f32
    linalg.yield %m : f32
  }
  return %r : tensor<f32>
}
// pass | --linalg-generalize-named-ops
// mismatch | %x, %p => %q, %p && %s, %q => %s, %x
