func.func @f(%arg0: tensor<2x2xf32>, %arg1: tensor<f32>, %arg2: tensor<2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>, affine_map<(d0) -> (d0)>], iterator_types = ["parallel"]} ins(%arg2, %arg1 : tensor<2xf32>, tensor<f32>) outs(%arg2 : tensor<2xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %2 = arith.addf %out, %in : f32
    linalg.yield %2 : f32
  } -> tensor<2xf32>
  %1 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%0, %arg2 : tensor<2xf32>, tensor<2xf32>) outs(%arg0 : tensor<2x2xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// RUN: mlir-opt-22 --linalg-fuse-elementwise-ops %s
//
// In @f, result#0[0, 1] is -6.52004004 before and -9.78005981 after.
// Before, it is addf(%arg2[0], %arg2[0]), written at line 7.
// After, it is addf(%arg2[0], addf(%arg2[0], %arg2[0])), written at line 7.
//
// It prints:
//   func.func @f(%arg0: tensor<2x2xf32>, %arg1: tensor<f32>, %arg2: tensor<2xf32>) -> tensor<2x2xf32> {
//     %0 = tensor.empty() : tensor<2x2xf32>
//     %1:2 = linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0, d1)>], iterator_types = ["parallel", "parallel"]} ins(%arg2 : tensor<2xf32>) outs(%arg2, %0 : tensor<2xf32>, tensor<2x2xf32>) {
//     ^bb0(%in: f32, %out: f32, %out_0: f32):
//       %2 = arith.addf %out, %in : f32
//       linalg.yield %2, %2 : f32, f32
//     } -> (tensor<2xf32>, tensor<2x2xf32>)
//     return %1#1 : tensor<2x2xf32>
//   }

//! case 2
//! note an output changes
//! seed 0
//! expect pass
//! signature elementwise-fusion-22:mismatch:none:none
//! known LLVM's: a producer that reads its init is fused into a broadcast, and accumulates
