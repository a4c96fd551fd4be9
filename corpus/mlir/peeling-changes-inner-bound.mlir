func.func @f(%arg0: f32) -> memref<16xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %alloc = memref.alloc() : memref<16xf32>
  scf.for %arg1 = %c0 to %c4 step %c1 {
    scf.for %arg2 = %c0 to %c4 step %c1 {
      %0 = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%arg1, %arg2)
      memref.store %arg0, %alloc[%0] : memref<16xf32>
    }
  }
  return %alloc : memref<16xf32>
}

// RUN: mlir-opt-19 --scf-for-loop-peeling=peel-front %s
//
// In @f, result#0[1] is %arg0 before and uninitialised after.
// The memory is that of line 5.
//
// It prints:
//   func.func @f(%arg0: f32) -> memref<16xf32> {
//     %c0 = arith.constant 0 : index
//     %c1 = arith.constant 1 : index
//     %c4 = arith.constant 4 : index
//     %alloc = memref.alloc() : memref<16xf32>
//     scf.for %arg1 = %c0 to %c1 step %c1 {
//       scf.for %arg2 = %c0 to %c1 step %c1 {
//         %0 = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%arg1, %arg2)
//         memref.store %arg0, %alloc[%0] : memref<16xf32>
//       }
//     }
//     scf.for %arg1 = %c1 to %c4 step %c1 {
//       scf.for %arg2 = %c0 to %c1 step %c1 {
//         %0 = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%arg1, %arg2)
//         memref.store %arg0, %alloc[%0] : memref<16xf32>
//       }
//       scf.for %arg2 = %c1 to %c4 step %c1 {
//         %0 = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%arg1, %arg2)
//         memref.store %arg0, %alloc[%0] : memref<16xf32>
//       }
//     }
//     return %alloc : memref<16xf32>
//   }

//! case 2
//! note uninitialised memory reaches an output
//! seed 0
//! expect pass
//! signature peeling-front-19:junk:none:none
//! known LLVM's: the peeled iteration changes an inner loop that shares its upper bound
