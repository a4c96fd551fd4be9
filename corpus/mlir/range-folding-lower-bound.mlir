func.func @f(%arg0: memref<4xf32>, %arg1: f32) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %arg2 = %c1 to %c2 step %c1 {
    %0 = arith.muli %arg2, %c2 : index
    memref.store %arg1, %arg0[%0] : memref<4xf32>
  }
  return
}

// RUN: mlir-opt-19 --scf-for-loop-range-folding %s
//
// In @f, %arg0[1] is 1.77709854 before and 0.261722565 after.
// Before, it is %arg0[1].
// After, it is %arg1, written at line 6.
//
// It prints:
//   func.func @f(%arg0: memref<4xf32>, %arg1: f32) {
//     %c1 = arith.constant 1 : index
//     %c2 = arith.constant 2 : index
//     %0 = arith.muli %c2, %c2 : index
//     %1 = arith.muli %c1, %c2 : index
//     scf.for %arg2 = %c1 to %0 step %1 {
//       memref.store %arg1, %arg0[%arg2] : memref<4xf32>
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature range-folding-19:mismatch:none:none
//! known LLVM's: a multiplication is folded into the upper bound and step, but not the lower bound
