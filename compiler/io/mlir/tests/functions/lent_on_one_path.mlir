func.func private @both(tensor<f32>, memref<f32>)
func.func @f(%m: memref<f32>, %u: tensor<f32>, %x: f32, %y: f32) -> f32 {
  %own = memref.alloc() : memref<f32>
  memref.copy %m, %own : memref<f32> to memref<f32>
  %t = bufferization.to_tensor %own restrict : memref<f32> to tensor<f32>
  %c = arith.cmpf olt, %x, %y : f32
  %s = arith.select %c, %t, %u : tensor<f32>
  memref.store %x, %m[] : memref<f32>
  %r = tensor.extract %s[] : tensor<f32>
  return %r : f32
}
// pass | %c, %t, %u => %d, %u, %t && %s = => %d = arith.cmpf uge, %x, %y : f32 %s =
// unknown | to_tensor %own => to_tensor %m | has changed
// unknown | to_tensor %own => to_tensor %m && arith.select %c, %t, %u : tensor<f32> => scf.if %c -> tensor<f32> { scf.yield %t : tensor<f32> } else { scf.yield %u : tensor<f32> } | has changed
// first | memref.store %x, %m[] : memref<f32> => call @both(%t, %m) : (tensor<f32>, memref<f32>) -> () && extract %s => extract %u
// unknown | to_tensor %own => to_tensor %m | has changed
