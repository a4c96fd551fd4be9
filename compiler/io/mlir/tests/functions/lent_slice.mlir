func.func @f(%x: memref<2xf32>, %v: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %t = bufferization.to_tensor %x restrict : memref<2xf32> to tensor<2xf32>
  %s = tensor.extract_slice %t[0] [1] [1] : tensor<2xf32> to tensor<1xf32>
  memref.store %v, %x[%c0] : memref<2xf32>
  %r = tensor.extract %s[%c0] : tensor<1xf32>
  return %r : f32
}
// unknown | --one-shot-bufferize | the memref that it was made of has changed
// first | tensor.extract_slice %t[0] [1] [1] : tensor<2xf32> to tensor<1xf32> => bufferization.to_buffer %t : tensor<2xf32> to memref<2xf32> && tensor.extract %s[%c0] : tensor<1xf32> => memref.load %s[%c0] : memref<2xf32>
// unknown | --canonicalize | the memref that it was made of has changed
