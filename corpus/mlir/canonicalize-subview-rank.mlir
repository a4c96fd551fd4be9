func.func @f(%arg0: memref<1x1xf32>, %arg1: memref<1x1xf32>) {
  %c0 = arith.constant 0 : index
  %subview = memref.subview %arg0[%c0, 0] [1, 1] [1, 2] : memref<1x1xf32> to memref<1xf32, strided<[2], offset: ?>>
  %subview_0 = memref.subview %arg1[%c0, 0] [1, 1] [1, 1] : memref<1x1xf32> to memref<1xf32, strided<[1], offset: ?>>
  linalg.copy ins(%subview : memref<1xf32, strided<[2], offset: ?>>) outs(%subview_0 : memref<1xf32, strided<[1], offset: ?>>)
  return
}

// RUN: mlir-opt-22 --canonicalize %s
//
// MLIR's verifier refuses its result: 'linalg.copy' op expected operand #0 rank (2) to match the result rank of indexing_map (1)

//! case 2
//! note the pass makes invalid IR
//! seed 0
//! expect pass
//! signature canonicalize-22:malformed:linalg.copy:none
//! known LLVM's: a subview that drops an axis gets that axis back
