func.func @f(%arg0: tensor<2x1x2xf32>, %arg1: tensor<2x2xf32>) -> tensor<1x2xf32> {
  %unpack = linalg.unpack %arg0 inner_dims_pos = [1] inner_tiles = [2] into %arg1 : tensor<2x1x2xf32> -> tensor<2x2xf32>
  %extracted_slice = tensor.extract_slice %unpack[0, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<1x2xf32>
  return %extracted_slice : tensor<1x2xf32>
}

// RUN: mlir-opt-22 --canonicalize %s
//
// MLIR's verifier refuses its result: expected 'tensor<1x1x2xf32>' for the packed domain value, got 'tensor<2x1x2xf32>'

//! case 2
//! note the pass makes invalid IR
//! seed 0
//! expect pass
//! signature canonicalize-22:malformed:none:none
//! known LLVM's: it folds a slice into an unpack whose source then has too many rows
