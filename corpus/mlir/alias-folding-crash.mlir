func.func @f(%arg0: memref<1x1x1xf32>, %arg1: memref<1x1x1xf32>) {
  %c-1 = arith.constant -1 : index
  %c1 = arith.constant 1 : index
  %0 = arith.addi %c-1, %c1 : index
  %subview = memref.subview %arg0[%0, 0, 0] [1, 1, 1] [1, 2, 1] : memref<1x1x1xf32> to memref<1x1xf32, strided<[2, 1], offset: ?>>
  %subview_0 = memref.subview %arg1[%0, 0, 0] [1, 1, 1] [1, 1, 1] : memref<1x1x1xf32> to memref<1x1xf32, strided<[1, 1], offset: ?>>
  %1 = memref.load %subview[%0, %0] : memref<1x1xf32, strided<[2, 1], offset: ?>>
  memref.store %1, %subview_0[%0, %0] : memref<1x1xf32, strided<[1, 1], offset: ?>>
  return
}

// RUN: mlir-opt-22 --fold-memref-alias-ops %s
//
// Its process was ended by signal 11 (Segmentation fault).
// It was in mlir::memref::SubViewOp::getDroppedDims,
//   called from mlir::PatternApplicator::matchAndRewrite,
//   called from mlir::applyPatternsGreedily,
//   called from mlir::detail::OpToOpPassAdaptor::run.

//! case 2
//! note the pass crashes
//! seed 0
//! expect pass
//! signature alias-folding-22:crash:getDroppedDims:none
//! known LLVM's: it crashes on a subview that drops an axis and has a stride
