func.func @f(%arg0: memref<1xf32>, %arg1: memref<1xf32>, %arg2: f32) {
  affine.for %arg3 = 0 to 1 {
    linalg.mul ins(%arg0, %arg1 : memref<1xf32>, memref<1xf32>) outs(%arg0 : memref<1xf32>)
    %subview = memref.subview %arg1[0] [1] [1] : memref<1xf32> to memref<f32, strided<[]>>
    affine.store %arg2, %subview[] : memref<f32, strided<[]>>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-invariant-code-motion %s
//
// In @f, %arg0[0] is 0.0520207919 before and -0.647971749 after.
// Before, it is mulf(%arg0[0], %arg1[0]), written at line 3.
// After, it is mulf(%arg0[0], %arg2), written at line 3.
//
// It prints:
//   func.func @f(%arg0: memref<1xf32>, %arg1: memref<1xf32>, %arg2: f32) {
//     %subview = memref.subview %arg1[0] [1] [1] : memref<1xf32> to memref<f32, strided<[]>>
//     affine.store %arg2, %subview[] : memref<f32, strided<[]>>
//     affine.for %arg3 = 0 to 1 {
//       linalg.mul ins(%arg0, %arg1 : memref<1xf32>, memref<1xf32>) outs(%arg0 : memref<1xf32>)
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature affine-licm-22:mismatch:none:none
//! known LLVM's: a store through a view is hoisted above a read of its parent
