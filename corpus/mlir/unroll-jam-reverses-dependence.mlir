func.func @f(%arg0: memref<5xf32>) {
  affine.for %arg1 = 0 to 2 {
    affine.for %arg2 = 2 to 5 {
      %0 = affine.load %arg0[%arg1 + %arg2 - 1] : memref<5xf32>
      affine.store %0, %arg0[%arg1 + %arg2 - 2] : memref<5xf32>
    }
  }
  return
}

// RUN: mlir-opt-22 '--pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=2}))' %s
//
// In @f, %arg0[1] is -0.425054491 before and -0.260152787 after.
// Before, it is %arg0[3], written at line 5.
// After, it is %arg0[2], written at line 5.
//
// It prints:
//   func.func @f(%arg0: memref<5xf32>) {
//     %c0 = arith.constant 0 : index
//     affine.for %arg1 = 2 to 5 {
//       %0 = affine.load %arg0[%c0 + %arg1 - 1] : memref<5xf32>
//       affine.store %0, %arg0[%c0 + %arg1 - 2] : memref<5xf32>
//       %1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%c0)
//       %2 = affine.load %arg0[%1 + %arg1 - 1] : memref<5xf32>
//       affine.store %2, %arg0[%1 + %arg1 - 2] : memref<5xf32>
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature unroll-jam-22:mismatch:none:none
//! known LLVM's: a nest is jammed against its dependence
