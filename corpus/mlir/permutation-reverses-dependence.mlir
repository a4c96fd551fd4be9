func.func @f(%arg0: memref<4xf32>) {
  affine.for %arg1 = 0 to 1 {
    affine.for %arg2 = 0 to 2 {
      affine.for %arg3 = 0 to 2 {
        %0 = affine.load %arg0[%arg3 + 2] : memref<4xf32>
        affine.store %0, %arg0[%arg2 + %arg3] : memref<4xf32>
      }
    }
  }
  return
}

// RUN: mlir-opt-22 '--test-loop-permutation=permutation-map=1,0 check-validity' %s
//
// In @f, %arg0[1] is -0.260152787 before and -0.425054491 after.
// Before, it is %arg0[2], written at line 6.
// After, it is %arg0[3], written at line 6.
//
// It prints:
//   func.func @f(%arg0: memref<4xf32>) {
//     affine.for %arg1 = 0 to 1 {
//       affine.for %arg2 = 0 to 2 {
//         affine.for %arg3 = 0 to 2 {
//           %0 = affine.load %arg0[%arg2 + 2] : memref<4xf32>
//           affine.store %0, %arg0[%arg3 + %arg2] : memref<4xf32>
//         }
//       }
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature permutation-22:mismatch:none:none
//! known LLVM's: the inner two loops of three are swapped against a dependence
