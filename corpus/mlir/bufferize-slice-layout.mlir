func.func @f(%arg0: tensor<2x2x2xf32>) -> tensor<8x1x1xf32> {
  %c0 = arith.constant 0 : index
  %collapsed = tensor.collapse_shape %arg0 [[0, 1, 2]] : tensor<2x2x2xf32> into tensor<8xf32>
  %expanded = tensor.expand_shape %collapsed [[0, 1, 2]] output_shape [8, 1, 1] : tensor<8xf32> into tensor<8x1x1xf32>
  %extracted_slice = tensor.extract_slice %expanded[%c0, 0, 0] [1, 1, 1] [1, 2, 1] : tensor<8x1x1xf32> to tensor<1x1xf32>
  return %expanded : tensor<8x1x1xf32>
}

// RUN: mlir-opt-22 --one-shot-bufferize=bufferize-function-boundaries %s
//
// MLIR's verifier refuses its result: expected result type to be 'memref<1x1x1xf32, strided<[1, 2, 1], offset: ?>>' or a rank-reduced version. (mismatch of result layout), but got 'memref<1x1xf32, strided<[1, 2], offset: ?>>'

//! case 2
//! note the pass makes invalid IR
//! seed 0
//! expect pass
//! signature bufferize-22:malformed:none:none
//! known LLVM's: a slice that drops an axis gets a layout that does not fit it
