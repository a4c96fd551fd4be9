func.func @f(%arg0: f32) -> f32 {
  %0 = arith.subf %arg0, %arg0 : f32
  %1 = arith.negf %0 : f32
  %2 = arith.maximumf %0, %1 : f32
  return %2 : f32
}

// RUN: mlir-opt-22 --arith-expand %s
//
// In @f, result#0 is 0 before and -0 after.
// Before, it is maximumf(subf(%arg0, %arg0), negf(subf(%arg0, %arg0))).
// After, it is select(xori(1, oeq(..., ...)), negf(subf(%arg0, %arg0)), select(xori(1, ...), subf(%arg0, %arg0), negf(...))).
//
// It prints:
//   func.func @f(%arg0: f32) -> f32 {
//     %0 = arith.subf %arg0, %arg0 : f32
//     %1 = arith.negf %0 : f32
//     %2 = arith.cmpf ugt, %0, %1 : f32
//     %3 = arith.select %2, %0, %1 : f32
//     %4 = arith.cmpf uno, %1, %1 : f32
//     %5 = arith.select %4, %1, %3 : f32
//     return %5 : f32
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature arith-expand-22:mismatch:none:none
//! known LLVM's: the expansion of maximumf takes -0 for the equal of +0
