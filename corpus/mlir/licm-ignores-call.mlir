func.func private @kernel_0(memref<1xf32>, memref<1xf32>)
func.func @f(%arg0: memref<1xf32>) {
  %alloc = memref.alloc() : memref<1xf32>
  affine.for %arg1 = 0 to 1 {
    func.call @kernel_0(%arg0, %alloc) : (memref<1xf32>, memref<1xf32>) -> ()
    %0 = affine.load %alloc[0] : memref<1xf32>
    affine.store %0, %arg0[0] : memref<1xf32>
  }
  return
}

// RUN: mlir-opt-22 --affine-loop-invariant-code-motion %s
//
// In @f, at call#0 (of @kernel_0), operand#0[0] is %arg0[0] before and uninitialised after.
// The memory is that of line 3.
//
// It prints:
//   func.func private @kernel_0(memref<1xf32>, memref<1xf32>)
//   func.func @f(%arg0: memref<1xf32>) {
//     %alloc = memref.alloc() : memref<1xf32>
//     %0 = affine.load %alloc[0] : memref<1xf32>
//     affine.store %0, %arg0[0] : memref<1xf32>
//     affine.for %arg1 = 0 to 1 {
//       func.call @kernel_0(%arg0, %alloc) : (memref<1xf32>, memref<1xf32>) -> ()
//     }
//     return
//   }

//! case 2
//! note uninitialised memory reaches an output
//! seed 0
//! expect pass
//! signature affine-licm-22:junk:none:none
//! known LLVM's: a load is hoisted above a call that writes its buffer
