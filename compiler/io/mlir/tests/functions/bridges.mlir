func.func @f(%x: memref<2xf32>, %y: memref<2xf32>) {
  %t = bufferization.to_tensor %x restrict : memref<2xf32> to tensor<2xf32>
  %e = bufferization.alloc_tensor() : tensor<2xf32>
  %r = linalg.negf ins(%t : tensor<2xf32>) outs(%e : tensor<2xf32>) -> tensor<2xf32>
  bufferization.materialize_in_destination %r in writable %y : (tensor<2xf32>, memref<2xf32>) -> ()
  return
}
// pass | --one-shot-bufferize
// mismatch | destination %r => destination %t | %arg1[0]
// unknown | %y: memref<2xf32> => %y: memref<2xf32, strided<[2]>> && memref<2xf32>) -> () => memref<2xf32, strided<[2]>>) -> () | another layout
// first | restrict => restrict writable && outs(%e => outs(%t
// pass | --one-shot-bufferize
// first | restrict writable => restrict && %e = => memref.copy %y, %x : memref<2xf32> to memref<2xf32> %e =
// unknown | --one-shot-bufferize | the memref that it was made of has changed
