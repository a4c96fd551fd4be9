func.func @f(%arg0: memref<3xf32>, %arg1: f32) {
  affine.for %arg2 = 0 to 2 {
    affine.store %arg1, %arg0[%arg2 * 2] : memref<3xf32>
  }
  return
}

// RUN: mlir-opt-22 --affine-data-copy-generate %s
//
// In @f, %arg0[1] is %arg0[1] before and uninitialised after.
// The memory is that of line 3.
//
// It prints:
//   func.func @f(%arg0: memref<3xf32>, %arg1: f32) {
//     %c3 = arith.constant 3 : index
//     %c0 = arith.constant 0 : index
//     %c0_0 = arith.constant 0 : index
//     %alloc = memref.alloc() : memref<3xf32, 1>
//     affine.for %arg2 = 0 to 2 {
//       affine.store %arg1, %alloc[%arg2 * 2] : memref<3xf32, 1>
//     }
//     affine.for %arg2 = 0 to 3 {
//       %0 = affine.load %alloc[%arg2] : memref<3xf32, 1>
//       affine.store %0, %arg0[%arg2] : memref<3xf32>
//     }
//     memref.dealloc %alloc : memref<3xf32, 1>
//     return
//   }

//! case 2
//! note uninitialised memory reaches an output
//! seed 0
//! expect pass
//! signature data-copy-22:junk:none:none
//! known LLVM's: a strided write is copied back whole, with uninitialised gaps
