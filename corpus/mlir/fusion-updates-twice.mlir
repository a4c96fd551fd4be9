func.func @f(%arg0: memref<2xf32>, %arg1: memref<2xf32>) {
  affine.for %arg2 = 0 to 2 {
    %0 = affine.load %arg0[%arg2] : memref<2xf32>
    %1 = arith.addf %0, %0 : f32
    affine.store %1, %arg0[%arg2] : memref<2xf32>
  }
  affine.for %arg2 = 0 to 1 {
    %0 = affine.load %arg0[%arg2] : memref<2xf32>
    affine.store %0, %arg1[%arg2] : memref<2xf32>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-fusion %s
//
// In @f, %arg1[0] is 0.397526234 before and 0.795052469 after.
// Before, it is addf(%arg0[0], %arg0[0]), written at line 9.
// After, it is addf(addf(%arg0[0], %arg0[0]), addf(%arg0[0], %arg0[0])), written at line 9.
//
// It prints:
//   func.func @f(%arg0: memref<2xf32>, %arg1: memref<2xf32>) {
//     %alloc = memref.alloc() : memref<1xf32>
//     %c0 = arith.constant 0 : index
//     affine.for %arg2 = 0 to 2 {
//       %0 = affine.load %arg0[%arg2] : memref<2xf32>
//       %1 = arith.addf %0, %0 : f32
//       affine.store %1, %arg0[%arg2] : memref<2xf32>
//     }
//     affine.for %arg2 = 0 to 1 {
//       %0 = affine.load %arg0[%c0] : memref<2xf32>
//       %1 = arith.addf %0, %0 : f32
//       affine.store %1, %alloc[0] : memref<1xf32>
//       %2 = affine.load %alloc[%arg2] : memref<1xf32>
//       affine.store %2, %arg1[%arg2] : memref<2xf32>
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature fusion-22:mismatch:none:none
//! known LLVM's: a producer that updates in place is kept, and also copied into its consumer
