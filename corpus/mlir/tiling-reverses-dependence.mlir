func.func @f(%arg0: memref<6xf32>) {
  affine.for %arg1 = 0 to 2 {
    affine.for %arg2 = 0 to 3 {
      %0 = affine.load %arg0[%arg1 + %arg2 + 2] : memref<6xf32>
      affine.store %0, %arg0[%arg1 * 2 + %arg2] : memref<6xf32>
    }
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-tile=tile-size=2 %s
//
// In @f, %arg0[2] is -0.425054491 before and 1.40631771 after.
// Before, it is %arg0[3], written at line 5.
// After, it is %arg0[4], written at line 5.
//
// It prints:
//   func.func @f(%arg0: memref<6xf32>) {
//     affine.for %arg1 = 0 to 2 step 2 {
//       affine.for %arg2 = 0 to 3 step 2 {
//         affine.for %arg3 = affine_map<(d0) -> (d0)>(%arg1) to affine_map<(d0) -> (d0 + 2)>(%arg1) {
//           affine.for %arg4 = affine_map<(d0) -> (d0)>(%arg2) to min affine_map<(d0) -> (d0 + 2, 3)>(%arg2) {
//             %0 = affine.load %arg0[%arg3 + %arg4 + 2] : memref<6xf32>
//             affine.store %0, %arg0[%arg3 * 2 + %arg4] : memref<6xf32>
//           }
//         }
//       }
//     }
//     return
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature affine-tile-22:mismatch:none:none
//! known LLVM's: a nest with a negative dependence distance is tiled
