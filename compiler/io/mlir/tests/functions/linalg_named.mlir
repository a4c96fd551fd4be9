func.func @f(%x: tensor<2x3x4xf32>, %w: tensor<2x4x3xf32>, %b: tensor<3xf32>) -> (tensor<3x2x3xf32>, tensor<3xf32>) {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<2x3x3xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %m = linalg.batch_matmul ins(%x, %w : tensor<2x3x4xf32>, tensor<2x4x3xf32>) outs(%z : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %c = linalg.broadcast ins(%b : tensor<3xf32>) outs(%e : tensor<2x3x3xf32>) dimensions = [0, 2]
  %s = linalg.map { arith.subf } ins(%m, %c : tensor<2x3x3xf32>, tensor<2x3x3xf32>) outs(%e : tensor<2x3x3xf32>)
  %g = linalg.exp ins(%s : tensor<2x3x3xf32>) outs(%e : tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %d = tensor.empty() : tensor<3x2x3xf32>
  %t = linalg.transpose ins(%g : tensor<2x3x3xf32>) outs(%d : tensor<3x2x3xf32>) permutation = [2, 0, 1]
  %r = linalg.reduce { arith.addf } ins(%t : tensor<3x2x3xf32>) outs(%b : tensor<3xf32>) dimensions = [0, 1]
  return %t, %r : tensor<3x2x3xf32>, tensor<3xf32>
}
// pass | --linalg-generalize-named-ops
// pass | --linalg-generalize-named-ops --linalg-fuse-elementwise-ops --linalg-fold-unit-extent-dims --canonicalize --cse
// pass | --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops
// pass | --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-parallel-loops --scf-parallel-loop-fusion
// pass | --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries --buffer-hoisting --promote-buffers-to-stack --convert-linalg-to-affine-loops --affine-scalrep
// mismatch | [2, 0, 1] => [1, 0, 2] | result#0[0, 0, 1]
// junk | outs(%z => outs(%e | The memory is that of line 3
// tool | mlir-opt-19
// pass | --linalg-generalize-named-ops --linalg-fuse-elementwise-ops
// pass | --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-affine-loops
