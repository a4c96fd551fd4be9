func.func @f(%arg0: memref<2xf32>, %arg1: f32) {
  %subview = memref.subview %arg0[1] [1] [1] : memref<2xf32> to memref<1xf32, strided<[1], offset: 1>>
  affine.for %arg2 = 0 to 1 {
    %subview_0 = memref.subview %subview[%arg2] [1] [1] : memref<1xf32, strided<[1], offset: 1>> to memref<f32, strided<[], offset: ?>>
    affine.store %arg1, %subview_0[] : memref<f32, strided<[], offset: ?>>
  }
  return
}

// RUN: mlir-opt-22 --test-compose-subview %s
//
// MLIR's verifier refuses its result: dimensional operand cannot be used as a symbol

//! case 2
//! note the pass makes invalid IR
//! seed 0
//! expect pass
//! signature compose-subview-22:malformed:none:none
//! known LLVM's: it takes a loop's index as a symbol of an affine.apply
