memref.global "private" constant @ones : memref<2xf32> = dense<1.0>
func.func @f(%x: memref<2xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc() : memref<2xf32>
  memref.copy %x, %m : memref<2xf32> to memref<2xf32>
  %t = bufferization.to_tensor %m restrict : memref<2xf32> to tensor<2xf32>
  %u = tensor.insert %v into %t[%c0] : tensor<2xf32>
  %r = tensor.extract %u[%c1] : tensor<2xf32>
  return %r : f32
}
// pass | restrict => restrict writable
// pass | %r = => memref.store %v, %m[%c1] : memref<2xf32> %r =
// unknown | restrict => restrict writable && %r = => memref.store %v, %m[%c1] : memref<2xf32> %r = | has changed
// unknown | %u = => %w = bufferization.to_tensor %m restrict writable : memref<2xf32> to tensor<2xf32> %u = && into %t => into %w && extract %u => extract %t | restrict
// unknown | %u = => %g = memref.get_global @ones : memref<2xf32> %w = bufferization.to_tensor %g restrict writable : memref<2xf32> to tensor<2xf32> %k = tensor.insert %v into %w[%c0] : tensor<2xf32> %u = | may not be written
// unknown | %u = => %b = bufferization.to_buffer %t : tensor<2xf32> to memref<2xf32> %w = bufferization.to_tensor %b : memref<2xf32> to tensor<2xf32> memref.store %v, %m[%c1] : memref<2xf32> %u = && extract %u => extract %w && into %t => into %w | has changed
// first | restrict => restrict writable && return => bufferization.materialize_in_destination %u in writable %m : (tensor<2xf32>, memref<2xf32>) -> () return
// pass | --one-shot-bufferize
