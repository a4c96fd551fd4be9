func.func @f(%x: tensor<3x4xf32> {bufferization.writable = false}, %v: f32) -> (tensor<5x6xf32>, tensor<2x4xf32>, tensor<3x4xf32>) {
  %c1 = arith.constant 1 : index
  %k = arith.constant dense<[[1.0, 2.0, 3.0, 4.0]]> : tensor<1x4xf32>
  %i = tensor.insert %v into %x[%c1, %c1] : tensor<3x4xf32>
  %p = tensor.pad %i low[1, 0] high[1, 2] {
  ^bb0(%a: index, %b: index):
    %n = arith.index_cast %b : index to i32
    %w = arith.sitofp %n : i32 to f32
    tensor.yield %w : f32
  } : tensor<3x4xf32> to tensor<5x6xf32>
  %row = tensor.extract_slice %x[2, 0] [1, 4] [1, 1] : tensor<3x4xf32> to tensor<4xf32>
  %wide = tensor.expand_shape %row [[0, 1]] output_shape [1, 4] : tensor<4xf32> into tensor<1x4xf32>
  %c = tensor.concat dim(0) %k, %wide : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<2x4xf32>
  %e = tensor.extract %x[%c1, %c1] : tensor<3x4xf32>
  %two = tensor.from_elements %e, %v : tensor<2xf32>
  %s = tensor.splat %e : tensor<3x4xf32>
  %o = tensor.insert_slice %two into %s[0, 3] [2, 1] [2, 1] : tensor<2xf32> into tensor<3x4xf32>
  return %p, %c, %o : tensor<5x6xf32>, tensor<2x4xf32>, tensor<3x4xf32>
}
// pass | --one-shot-bufferize=bufferize-function-boundaries
// pass | --one-shot-bufferize=bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map --buffer-deallocation-pipeline --convert-linalg-to-loops --canonicalize
// pass | --one-shot-bufferize=bufferize-function-boundaries --ownership-based-buffer-deallocation
// pass | --one-shot-bufferize=bufferize-function-boundaries --ownership-based-buffer-deallocation --bufferization-lower-deallocations
// pass | --one-shot-bufferize
// mismatch | extract %x => extract %i | result#2[0, 0] is
// mismatch | low[1, 0] high[1, 2] => low[2, 0] high[0, 2] | result#0[1, 0] is
// junk | tensor.splat %e => tensor.empty() | The memory is that of line 16
// bounds | %x[2, 0] => %x[%c3, 0] && %row = => %c3 = arith.constant 3 : index %row = | tensor.extract_slice at line 11
