func.func @f(%arg0: memref<4xf32>) {
  %subview = memref.subview %arg0[2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>
  affine.for %arg1 = 0 to 2 {
    %0 = affine.load %arg0[%arg1 * 2] : memref<4xf32>
    affine.store %0, %subview[%arg1] : memref<2xf32, strided<[1], offset: 2>>
  }
  return
}

// RUN: mlir-opt-22 --affine-data-copy-generate %s
//
// In @f, %arg0[3] is 0.198763117 before and -0.260152787 after.
// Before, it is %arg0[0], written at line 5.
// After, it is %arg0[2], written at line 5.
//
// It prints:
//   func.func @f(%arg0: memref<4xf32>) {
//     %c0 = arith.constant 0 : index
//     %c3 = arith.constant 3 : index
//     %c0_0 = arith.constant 0 : index
//     %c0_1 = arith.constant 0 : index
//     %subview = memref.subview %arg0[2] [2] [1] : memref<4xf32> to memref<2xf32, strided<[1], offset: 2>>
//     %alloc = memref.alloc() : memref<3xf32, 1>
//     affine.for %arg1 = 0 to 3 {
//       %0 = affine.load %arg0[%arg1] : memref<4xf32>
//       affine.store %0, %alloc[%arg1] : memref<3xf32, 1>
//     }
//     affine.for %arg1 = 0 to 2 {
//       %0 = affine.load %alloc[%arg1 * 2] : memref<3xf32, 1>
//       affine.store %0, %subview[%arg1] : memref<2xf32, strided<[1], offset: 2>>
//     }
//     memref.dealloc %alloc : memref<3xf32, 1>
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature data-copy-22:mismatch:none:none
//! known LLVM's: a buffer and its view get separate copies
