func.func @f(%arg0: memref<1xf32>, %arg1: f32) {
  affine.for %arg2 = 0 to 0 {
    affine.store %arg1, %arg0[0] : memref<1xf32>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-invariant-code-motion %s
//
// In @f, %arg0[0] is 0.198763117 before and 0.261722565 after.
// Before, it is %arg0[0].
// After, it is %arg1, written at line 3.
//
// It prints:
//   func.func @f(%arg0: memref<1xf32>, %arg1: f32) {
//     affine.store %arg1, %arg0[0] : memref<1xf32>
//     affine.for %arg2 = 0 to 0 {
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature affine-licm-22:mismatch:none:none
//! known LLVM's: a store is hoisted out of a loop that never runs
