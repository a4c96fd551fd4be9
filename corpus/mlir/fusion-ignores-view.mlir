func.func @f(%arg0: memref<1x2xf32>, %arg1: f32) {
  %c1 = arith.constant 1 : index
  %alloca = memref.alloca() : memref<1x2xf32>
  affine.for %arg2 = 1 to 2 {
    affine.store %arg1, %alloca[0, %arg2 - 1] : memref<1x2xf32>
  }
  %collapse_shape = memref.collapse_shape %alloca [[0, 1]] : memref<1x2xf32> into memref<2xf32>
  %expand_shape = memref.expand_shape %collapse_shape [[0, 1]] output_shape [1, 2] : memref<2xf32> into memref<1x2xf32>
  %0 = affine.load %expand_shape[0, %c1 - 1] : memref<1x2xf32>
  affine.store %0, %arg0[0, %c1] : memref<1x2xf32>
  affine.for %arg2 = 0 to 1 {
    %1 = affine.load %alloca[0, %c1 - 1] : memref<1x2xf32>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-fusion=mode=producer %s
//
// In @f, %arg0[0, 1] is %arg1 before and uninitialised after.
// The memory is that of line 3.
//
// It prints:
//   func.func @f(%arg0: memref<1x2xf32>, %arg1: f32) {
//     %c1 = arith.constant 1 : index
//     %c1_0 = arith.constant 1 : index
//     %alloca = memref.alloca() : memref<1x2xf32>
//     %collapse_shape = memref.collapse_shape %alloca [[0, 1]] : memref<1x2xf32> into memref<2xf32>
//     %expand_shape = memref.expand_shape %collapse_shape [[0, 1]] output_shape [1, 2] : memref<2xf32> into memref<1x2xf32>
//     %0 = affine.load %expand_shape[0, %c1_0 - 1] : memref<1x2xf32>
//     affine.store %0, %arg0[0, %c1_0] : memref<1x2xf32>
//     affine.for %arg2 = 0 to 1 {
//       affine.store %arg1, %alloca[0, %c1 - 1] : memref<1x2xf32>
//       %1 = affine.load %alloca[0, %c1_0 - 1] : memref<1x2xf32>
//     }
//     return
//   }

//! case 2
//! note uninitialised memory reaches an output
//! seed 0
//! expect pass
//! signature fusion-producer-22:junk:none:none
//! known LLVM's: a producer moves past a read of its buffer through a view
