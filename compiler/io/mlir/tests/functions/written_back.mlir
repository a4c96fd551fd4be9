func.func @f(%x: memref<f32>, %t: tensor<f32> {bufferization.writable = false}) -> (f32, f32) {
  %v = memref.load %x[] : memref<f32>
  %w = tensor.extract %t[] : tensor<f32>
  return %v, %w : f32, f32
}
// pass | --one-shot-bufferize=bufferize-function-boundaries
// unknown | return => memref.store %v, %x[] : memref<f32> return | %arg0 may be written
// unknown | %t: tensor => %t: memref && tensor.extract %t[] : tensor<f32> => memref.load %t[] : memref<f32> memref.store %w, %t[] : memref<f32> | %arg1 may be written
