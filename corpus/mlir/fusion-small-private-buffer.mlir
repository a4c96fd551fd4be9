func.func @f(%arg0: memref<4xf16>, %arg1: memref<2xf16>, %arg2: memref<6xf16>) {
  affine.for %arg3 = 0 to 2 {
    %0 = affine.load %arg0[%arg3 * 2 + 1] : memref<4xf16>
    %1 = affine.load %arg2[%arg3 * 3 + 1] : memref<6xf16>
    %2 = arith.mulf %0, %1 : f16
    affine.store %2, %arg2[%arg3 * 3] : memref<6xf16>
  }
  affine.for %arg3 = 0 to 2 {
    %0 = affine.load %arg1[%arg3] : memref<2xf16>
    %1 = affine.load %arg2[%arg3 * 2 + 2] : memref<6xf16>
    %2 = arith.addf %0, %1 : f16
    affine.store %2, %arg1[%arg3] : memref<2xf16>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-fusion=mode=producer %s
//
// In @f after, affine.load at line 10 reaches [-1] of the shape 1.
//
// It prints:
//   func.func @f(%arg0: memref<4xf16>, %arg1: memref<2xf16>, %arg2: memref<6xf16>) {
//     %alloc = memref.alloc() : memref<1xf16>
//     %c1 = arith.constant 1 : index
//     affine.for %arg3 = 0 to 2 {
//       %0 = affine.load %arg0[%arg3 * 2 + 1] : memref<4xf16>
//       %1 = affine.load %arg2[%arg3 * 3 + 1] : memref<6xf16>
//       %2 = arith.mulf %0, %1 : f16
//       affine.store %2, %arg2[%arg3 * 3] : memref<6xf16>
//     }
//     affine.for %arg3 = 0 to 2 {
//       %0 = affine.load %arg0[%c1 * 2 + 1] : memref<4xf16>
//       %1 = affine.load %arg2[%c1 * 3 + 1] : memref<6xf16>
//       %2 = arith.mulf %0, %1 : f16
//       %3 = affine.apply affine_map<(d0) -> (d0 * 3)>(%c1)
//       affine.store %2, %alloc[0] : memref<1xf16>
//       %4 = affine.load %arg1[%arg3] : memref<2xf16>
//       %5 = affine.apply affine_map<(d0) -> (d0 * 2 + 2)>(%arg3)
//       %6 = affine.load %alloc[%arg3 * 2 - 1] : memref<1xf16>
//       %7 = arith.addf %4, %6 : f16
//       affine.store %7, %arg1[%arg3] : memref<2xf16>
//     }
//     return
//   }

//! case 2
//! note an access is out of bounds
//! seed 0
//! expect pass
//! signature fusion-producer-22:bounds:none:none
//! known LLVM's: the consumer reads outside the private buffer of a strided producer
