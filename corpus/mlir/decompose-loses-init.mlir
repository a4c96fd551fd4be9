func.func @f(%arg0: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg0, %arg0 : tensor<f32>, tensor<f32>) outs(%arg0 : tensor<f32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %1 = arith.mulf %in, %in_0 : f32
    %2 = arith.addf %out, %1 : f32
    linalg.yield %2 : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}

// RUN: mlir-opt-22 --test-linalg-decompose-ops %s
//
// In @f, result#0 is 0.238269895 before and 0.0790135562 after.
// Before, it is addf(%arg0, mulf(%arg0, %arg0)), written at line 2.
// After, it is addf(mulf(%arg0, %arg0), mulf(%arg0, %arg0)), written at line 2.
//
// It prints:
//   func.func @f(%arg0: tensor<f32>) -> tensor<f32> {
//     %cst = arith.constant 0.000000e+00 : f32
//     %0 = tensor.empty() : tensor<f32>
//     %1:2 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg0, %arg0 : tensor<f32>, tensor<f32>) outs(%arg0, %0 : tensor<f32>, tensor<f32>) {
//     ^bb0(%in: f32, %in_0: f32, %out: f32, %out_1: f32):
//       %3 = arith.mulf %in, %in_0 : f32
//       linalg.yield %cst, %3 : f32, f32
//     } -> (tensor<f32>, tensor<f32>)
//     %2 = linalg.generic {indexing_maps = [affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>, affine_map<() -> ()>], iterator_types = []} ins(%arg0, %arg0, %1#1 : tensor<f32>, tensor<f32>, tensor<f32>) outs(%arg0 : tensor<f32>) {
//     ^bb0(%in: f32, %in_0: f32, %in_1: f32, %out: f32):
//       %3 = arith.addf %in_1, %in_1 : f32
//       linalg.yield %3 : f32
//     } -> tensor<f32>
//     return %2 : tensor<f32>
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature decompose-22:mismatch:none:none
//! known LLVM's: the second half of a body reads the first half's result for its init
