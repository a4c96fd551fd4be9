!any = memref<1xf32, strided<[1], offset: ?>>
func.func @f(%x: memref<1xf32>) -> (!any, !any, tensor<1xf32>) {
  %both = memref.alloc() : memref<2xf32>
  %other = memref.alloc() : memref<2xf32>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.subview %both[%c0] [1] [1] : memref<2xf32> to !any
  %b = memref.subview %other[%c1] [1] [1] : memref<2xf32> to !any
  memref.copy %x, %a : memref<1xf32> to !any
  memref.copy %x, %b : memref<1xf32> to !any
  %own = memref.alloc() : memref<1xf32>
  memref.copy %x, %own : memref<1xf32> to memref<1xf32>
  %t = bufferization.to_tensor %own restrict : memref<1xf32> to tensor<1xf32>
  return %a, %b, %t : !any, !any, tensor<1xf32>
}
// pass | --one-shot-bufferize=bufferize-function-boundaries
// unknown | %other[ => %both[ | result#0 may be in the buffer of result#1
// unknown | to_tensor %own => to_tensor %x | result#2 may be in the buffer of %arg0
// unknown | !any, tensor => !any, memref && %t : !any, !any, tensor => %x : !any, !any, memref | result#2 may be in the buffer of %arg0
