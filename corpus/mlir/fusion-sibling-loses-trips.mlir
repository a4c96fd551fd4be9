func.func @f(%arg0: memref<2x1xf16>, %arg1: memref<2x1xf16>) {
  %c0 = arith.constant 0 : index
  affine.for %arg2 = 0 to 1 {
    %0 = affine.load %arg0[%c0, %arg2] : memref<2x1xf16>
  }
  affine.for %arg2 = 0 to 2 {
    %0 = affine.load %arg0[%arg2, %c0] : memref<2x1xf16>
    affine.store %0, %arg1[%arg2, %c0] : memref<2x1xf16>
  }
  return
}

// RUN: mlir-opt-19 --affine-loop-fusion=mode=sibling %s
//
// In @f, %arg1[1, 0] is 1.77539062 before and 1.44335938 after.
// Before, it is %arg0[1, 0], written at line 8.
// After, it is %arg1[1, 0].
//
// It prints:
//   func.func @f(%arg0: memref<2x1xf16>, %arg1: memref<2x1xf16>) {
//     %c0 = arith.constant 0 : index
//     %c0_0 = arith.constant 0 : index
//     affine.for %arg2 = 0 to 1 {
//       %0 = affine.load %arg0[%c0_0, %arg2] : memref<2x1xf16>
//       %1 = affine.load %arg0[%c0, %c0_0] : memref<2x1xf16>
//       affine.store %1, %arg1[%c0, %c0_0] : memref<2x1xf16>
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature fusion-sibling-19:mismatch:none:none
//! known LLVM's: a loop is fused into a shorter sibling, and loses iterations
