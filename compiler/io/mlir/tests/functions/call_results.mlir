func.func private @next(tensor<20xf32>) -> tensor<20xf32>
func.func @f(%x: tensor<20xf32>) -> tensor<20xf32> {
  %a = call @next(%x) : (tensor<20xf32>) -> tensor<20xf32>
  %b = call @next(%a) : (tensor<20xf32>) -> tensor<20xf32>
  %e = tensor.empty() : tensor<20xf32>
  %r = linalg.add ins(%a, %a : tensor<20xf32>, tensor<20xf32>) outs(%e : tensor<20xf32>) -> tensor<20xf32>
  return %r : tensor<20xf32>
}
// pass | --one-shot-bufferize=bufferize-function-boundaries
// mismatch | ins(%a, %a => ins(%a, %b | call#1.result#0[0]
